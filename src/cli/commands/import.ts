import { planHeading } from '../../changes/incoming/wording.ts'
import { importSessions, planImport } from '../../maintenance/import/import.ts'
import { UsageError } from '../../support/errors.ts'
import { absolutePath } from '../../support/paths.ts'
import { changeAndReport, DRY_RUN_OPTION, GUARD_OPTIONS, guardedRequest, ONE_OR_MORE, reportAs } from '../changing.ts'
import { defineCommand, RAW_OPTION } from '../command.ts'
import { incomingTable } from '../incoming-table.ts'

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
    // An unset shell variable must not stand for all that is under the current folder.
    if (paths.includes('')) throw new UsageError('A file name is empty; name an export, or a folder of them.')
    const to = options.to === undefined ? undefined : absolutePath(options.to)
    const request = { ...guardedRequest(invocation), paths, to, fallback: process.cwd() }
    if (!options['dry-run']) return changeAndReport(invocation, (task) => importSessions(request, task))

    const plan = await planImport(request, task)
    reportAs(invocation, plan, () =>
      plan.sessions.length > 0 ? incomingTable(plan.sessions) : planHeading('import', []),
    )
    if (plan.badFiles.length > 0 || plan.sessions.some(({ refusal }) => refusal)) process.exitCode = 1
  },
})
