import { unpin } from '../../changes/pins.ts'
import { ONE_OR_MORE, report } from '../changing.ts'
import { defineCommand } from '../command.ts'

export default defineCommand({
  usage: ['unpin ID...'],
  summary: 'Take the pin off sessions.',
  arity: ONE_OR_MORE,
  options: {},
  async run(invocation) {
    report(invocation, await unpin({ store: invocation.store, ids: invocation.args }, invocation.task))
  },
})
