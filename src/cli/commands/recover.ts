import { planHeading } from '../../changes/incoming/wording.ts'
import { planRecovery, type RecoveryPlan, recover } from '../../maintenance/recovery/recover.ts'
import { UsageError } from '../../support/errors.ts'
import { optionalWhen } from '../../support/when.ts'
import { changeAndReport, GUARD_OPTIONS, guardedRequest, reportAs } from '../changing.ts'
import { AS_OF_OPTION, defineCommand, RAW_OPTION } from '../command.ts'
import { incomingTable } from '../incoming-table.ts'

function describe({ sessions }: RecoveryPlan): string {
  return [planHeading('recover', sessions), ...(sessions.length > 0 ? [incomingTable(sessions)] : [])].join('\n')
}

export default defineCommand({
  usage: ['recover ID...|--all [--from FILE|DIR [--as-of WHEN]] [--dry-run]'],
  summary: 'Bring stranded sessions into the store in use. Nothing is overwritten.',
  arity: [0, Infinity],
  options: {
    all: { help: 'All but those that you deleted here and those found only in snapshots' },
    from: { value: 'FILE', help: 'Take them from this store or backup folder' },
    ...AS_OF_OPTION,
    'dry-run': { help: 'Only show what would come in' },
    ...GUARD_OPTIONS,
    ...RAW_OPTION,
  },
  async run(invocation) {
    const { args: ids, options, task } = invocation
    const { all = false, from } = options
    if (all === ids.length > 0) throw new UsageError('Give either session ids or --all.')
    const request = { ...guardedRequest(invocation), ids, all, from, asOf: optionalWhen(options['as-of']) }
    if (!options['dry-run']) return changeAndReport(invocation, (task) => recover(request, task))

    const plan = await planRecovery(request, task)
    reportAs(invocation, plan, () => describe(plan))
  },
})
