import { restore } from '../../changes/archive.ts'
import { ONE_OR_MORE, report } from '../changing.ts'
import { defineCommand } from '../command.ts'

export default defineCommand({
  usage: ['restore ID...'],
  summary: 'Bring archived sessions back to the working list.',
  arity: ONE_OR_MORE,
  options: {},
  async run(invocation) {
    report(invocation, await restore({ store: invocation.store, ids: invocation.args }, invocation.task))
  },
})
