import { planRepair, type RepairPlan } from '../../maintenance/repair/plan.ts'
import { renderText } from '../../reports/document/text.ts'
import { healthDocument, healthReport } from '../../reports/health.ts'
import { formatChecks, setupChecks } from '../../setup/checks.ts'
import { releaseChecks } from '../../setup/release-checks.ts'
import { defineCommand } from '../command.ts'
import { displayWidth } from '../table.ts'

export default defineCommand({
  usage: ['doctor [--deep]'],
  summary: 'Check the store, the search index, OpenCode, SQLite and what the window needs.',
  options: { deep: { help: 'Also read every page and message, to find what repair can mend' } },
  async run(invocation) {
    const checks = [...setupChecks(), ...releaseChecks()]
    const setupText = `Set-up\n${formatChecks(checks)}`
    let shown = { value: { checks }, text: setupText }
    try {
      const { store, task, options } = invocation
      const plan = options.deep ? await planRepair({ store }, task) : undefined
      if (plan?.faults.length) process.exitCode = 1
      const found = { checks, faults: plan?.faults ?? null }
      shown = { value: found, text: plan ? `${setupText}\n\n${faultsText(plan)}` : setupText }
      if (plan?.faults.some(({ kind }) => kind === 'damaged-pages')) return
      const health = await healthReport({ store })
      shown = {
        value: { ...health, ...found },
        text: `${renderText(healthDocument(health, { checked: plan !== undefined }), displayWidth)}\n\n${shown.text}`,
      }
    } finally {
      // The rest is worth knowing even where the store is the trouble.
      invocation.output(shown.value, () => shown.text)
    }
  },
})

function faultsText({ lines }: RepairPlan): string {
  const shown = lines.length > 0 ? [...lines, 'opencode-session repair mends these.'] : ['None found.']
  return ['Faults', ...shown.map((line) => `  ${line}`)].join('\n')
}
