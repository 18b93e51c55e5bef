import { rename } from '../../changes/rename.ts'
import { report } from '../changing.ts'
import { defineCommand } from '../command.ts'

export default defineCommand({
  usage: ['rename ID TITLE'],
  summary: 'Give a session a new title. Quote a title of several words.',
  arity: [2, 2],
  options: {},
  async run(invocation) {
    const [id = '', title = ''] = invocation.args
    report(invocation, await rename({ store: invocation.store, id, title }, invocation.task))
  },
})
