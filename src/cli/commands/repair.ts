import { planRepair } from '../../maintenance/repair/plan.ts'
import { repair } from '../../maintenance/repair/repair.ts'
import { UserError } from '../../support/errors.ts'
import { confirm, YES_OPTION } from '../asking.ts'
import { changeAndReport, DRY_RUN_OPTION, GUARD_OPTIONS, guardedRequest } from '../changing.ts'
import { defineCommand } from '../command.ts'
import { warn } from '../terminal.ts'

export default defineCommand({
  usage: ['repair [ID] [--from DIR] [--dry-run] [--yes]'],
  summary: 'Mend a damaged store, and sessions that OpenCode cannot open, continue or list.',
  arity: [0, 1],
  options: {
    from: { value: 'DIR', help: 'Also fill gaps from this backup folder, or this copy of the store' },
    ...DRY_RUN_OPTION,
    ...YES_OPTION,
    ...GUARD_OPTIONS,
  },
  async run(invocation) {
    const { args, options, task, output } = invocation
    const request = { ...guardedRequest(invocation), id: args[0], from: options.from }
    if (options['dry-run'] || !options.yes) {
      const plan = await planRepair(request, task)
      const text = plan.lines.join('\n') || 'There is nothing to repair.'
      if (options['dry-run'] || plan.faults.length === 0) {
        output(plan, () => text)
        if (plan.blocker) warn(plan.blocker)
        return
      }
      if (plan.blocker) throw new UserError(`${text}\n${plan.blocker}`)
      await confirm(invocation, { value: plan, text, question: 'Repair?' })
    }
    await changeAndReport(invocation, (watched) => repair(request, watched))
  },
})
