import { renderText } from '../../reports/document/text.ts'
import { defineCommand, RAW_OPTION } from '../command.ts'
import { displayWidth } from '../table.ts'

const LISTED_PERIODS = 12

export default defineCommand({
  usage: ['stats [ID]'],
  summary: 'Report on one session, or on the whole store and this machine.',
  arity: [0, 1],
  options: RAW_OPTION,
  async run({ store, args: [id], task, output }) {
    if (id === undefined) {
      const { databaseReport } = await import('../../reports/database/database.ts')
      const { databaseDocument } = await import('../../reports/database/document.ts')
      const report = await databaseReport({ store }, task)
      return output(report, () => renderText(databaseDocument(report, LISTED_PERIODS), displayWidth))
    }
    const { sessionStats } = await import('../../reports/session/stats.ts')
    const { sessionDocument } = await import('../../reports/session/document.ts')
    const stats = await sessionStats({ store, id }, task)
    output(stats, () => renderText(sessionDocument(stats), displayWidth))
  },
})
