import { renderText } from '../../reports/document/text.ts'
import { usageDocument } from '../../reports/usage/document.ts'
import { GROUPINGS, usageReport } from '../../reports/usage/usage.ts'
import { absolutePath } from '../../support/paths.ts'
import { optionalWhen } from '../../support/when.ts'
import { defineCommand, RAW_OPTION } from '../command.ts'
import { displayWidth } from '../table.ts'

export default defineCommand({
  usage: ['usage [--by GROUP] [--project DIR] [--since WHEN] [--until WHEN]'],
  summary: 'Add up cost and tokens, dated by message, in local time, with estimates where the cost is 0.',
  options: {
    by: { choices: GROUPINGS, help: 'What each line stands for (day)' },
    project: { value: 'DIR', help: 'Only the project in this folder' },
    since: { value: 'WHEN', help: 'Only from this time on, such as 7d or 2027-01-31' },
    until: { value: 'WHEN', help: 'Only before this time' },
    ...RAW_OPTION,
  },
  async run({ store, options, task, output }) {
    const [since, until] = [optionalWhen(options.since), optionalWhen(options.until)]
    const scope = options.project && absolutePath(options.project)
    const report = await usageReport({ store, by: options.by, since, until, scope }, task)
    output(report, () => renderText(usageDocument(report), displayWidth))
  },
})
