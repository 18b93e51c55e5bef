import { renderText } from '../../reports/document/text.ts'
import { healthDocument, healthReport } from '../../reports/health.ts'
import { formatChecks, setupChecks } from '../../setup/checks.ts'
import { releaseChecks } from '../../setup/release-checks.ts'
import { defineCommand } from '../command.ts'
import { displayWidth } from '../table.ts'

export default defineCommand({
  usage: ['doctor'],
  summary: 'Check the store, the search index, OpenCode, SQLite and what the window needs.',
  options: {},
  async run(invocation) {
    const checks = [...setupChecks(), ...releaseChecks()]
    const setupText = `Set-up\n${formatChecks(checks)}`
    try {
      const health = await healthReport({ store: invocation.store })
      invocation.output(
        { ...health, checks },
        () => `${renderText(healthDocument(health), displayWidth)}\n\n${setupText}`,
      )
    } catch (error) {
      // The set-up is worth knowing about even where the store is the trouble.
      invocation.output({ checks }, () => setupText)
      throw error
    }
  },
})
