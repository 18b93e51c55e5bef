import { undelete } from '../../changes/undelete.ts'
import { changeAndReport, ONE_OR_MORE } from '../changing.ts'
import { defineCommand } from '../command.ts'

export default defineCommand({
  usage: ['undelete ID...'],
  summary: 'Bring sessions back from the trash.',
  arity: ONE_OR_MORE,
  options: {},
  async run(invocation) {
    await changeAndReport(invocation, (task) => undelete({ store: invocation.store, ids: invocation.args }, task))
  },
})
