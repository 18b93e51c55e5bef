import { restore } from '../../changes/archive.ts'
import { changeAndReport, ONE_OR_MORE } from '../changing.ts'
import { defineCommand } from '../command.ts'

export default defineCommand({
  usage: ['restore ID...'],
  summary: 'Bring archived sessions back to the working list.',
  arity: ONE_OR_MORE,
  options: {},
  async run(invocation) {
    await changeAndReport(invocation, (task) => restore({ store: invocation.store, ids: invocation.args }, task))
  },
})
