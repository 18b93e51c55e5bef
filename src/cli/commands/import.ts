import { planHeading } from '../../changes/incoming/wording.ts'
import { importSessions, planImport } from '../../maintenance/import/import.ts'
import { absolutePath } from '../../support/paths.ts'
import { changeAndReport, DRY_RUN_OPTION, GUARD_OPTIONS, guardedRequest, ONE_OR_MORE } from '../changing.ts'
import { defineCommand, RAW_OPTION } from '../command.ts'
import { incomingTable } from '../incoming-table.ts'
import { warn } from '../terminal.ts'

export default defineCommand({
  usage: ['import FILE|DIR... [--to DIR] [--dry-run]'],
  summary: 'Bring exported sessions into the store in use. Nothing is overwritten.',
  arity: ONE_OR_MORE,
  options: {
    to: { value: 'DIR', help: 'Attach the new sessions to this folder' },
    ...DRY_RUN_OPTION,
    ...GUARD_OPTIONS,
    ...RAW_OPTION,
  },
  async run(invocation) {
    const { args: paths, options, task } = invocation
    const to = options.to === undefined ? undefined : absolutePath(options.to)
    const request = { ...guardedRequest(invocation), paths, to, fallback: process.cwd() }
    if (!options['dry-run']) return changeAndReport(invocation, (task) => importSessions(request, task))

    const plan = await planImport(request, task)
    invocation.output(plan, () => (plan.sessions.length > 0 ? incomingTable(plan.sessions) : planHeading('import', [])))
    for (const note of plan.notes) warn(note)
    if (plan.badFiles.length > 0 || plan.sessions.some(({ refusal }) => refusal)) process.exitCode = 1
  },
})
