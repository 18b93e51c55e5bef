import { undelete } from '../../changes/trash/undelete.ts'
import { ONE_OR_MORE, report } from '../changing.ts'
import { defineCommand } from '../command.ts'

export default defineCommand({
  usage: ['undelete ID...'],
  summary: 'Bring sessions back from the trash.',
  arity: ONE_OR_MORE,
  options: {},
  async run(invocation) {
    report(invocation, await undelete({ store: invocation.store, ids: invocation.args }, invocation.task))
  },
})
