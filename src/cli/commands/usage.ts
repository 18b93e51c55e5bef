import { renderText } from '../../reports/document/text.ts'
import { usageDocument } from '../../reports/usage/document.ts'
import { GROUPINGS, usageReport } from '../../reports/usage/usage.ts'
import { optionalWhen } from '../../support/when.ts'
import { defineCommand, RAW_OPTION } from '../command.ts'
import { displayWidth } from '../table.ts'

export default defineCommand({
  usage: ['usage [--by GROUP] [--since WHEN]'],
  summary: 'Add up cost and tokens, dated by message, in local time.',
  options: {
    by: { choices: GROUPINGS, help: 'What each line stands for (day)' },
    since: { value: 'WHEN', help: 'Only from this time on, such as 7d or 2027-01-31' },
    ...RAW_OPTION,
  },
  async run({ store, options, task, output }) {
    const since = optionalWhen(options.since)
    const report = await usageReport({ store, by: options.by, since }, task)
    output(report, () => renderText(usageDocument(report), displayWidth))
  },
})
