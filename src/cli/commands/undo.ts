import { undo } from '../../changes/undo.ts'
import { changeAndReport, GUARD_OPTIONS, guardedRequest } from '../changing.ts'
import { defineCommand } from '../command.ts'

export default defineCommand({
  usage: ['undo [--skip]'],
  summary: 'Reverse the latest change; run it again for the one before.',
  options: {
    skip: { help: 'Keep the latest change, so that the next undo takes the one before it' },
    ...GUARD_OPTIONS,
  },
  async run(invocation) {
    await changeAndReport(invocation, (task) =>
      undo({ ...guardedRequest(invocation), skip: invocation.options.skip }, task),
    )
  },
})
