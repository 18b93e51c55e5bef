import { type BlamedChange, blame } from '../../reports/blame/blame.ts'
import { parseTarget } from '../../reports/blame/target.ts'
import { changeFacts, problemsNote, shownDiff, verdict } from '../../reports/blame/wording.ts'
import { oneLine } from '../../support/text.ts'
import { defineCommand, parseCount, RAW_OPTION } from '../command.ts'
import { indented, shortened } from '../excerpts.ts'
import { styled, warn } from '../terminal.ts'

const DEFAULT_LIMIT = 20
const PROMPT_LENGTH = 500

function entry(change: BlamedChange): string {
  const { session, prompt, partId } = change
  return [
    `${styled('bold', session.label)}  ${oneLine(session.id)}`,
    `  ${changeFacts(change)}`,
    ...(prompt === null ? [] : [`  Prompt: ${oneLine(prompt, PROMPT_LENGTH)}`]),
    indented(shortened(shownDiff(change), partId)),
  ].join('\n')
}

export default defineCommand({
  usage: ['blame PATH[:LINE[-END]] [-n N]'],
  summary: 'List the sessions that changed a file, or those that wrote some of its lines, with prompt and diff.',
  arity: [1, 1],
  options: { limit: { short: 'n', value: 'N', help: `How many changes to list (${DEFAULT_LIMIT})` }, ...RAW_OPTION },
  async run({ store, args: [typed = ''], options, task, output }) {
    const limit = parseCount('limit', options.limit, DEFAULT_LIMIT)
    const result = await blame({ store, ...parseTarget(typed), limit, raw: options.raw }, task)
    output(result, () => [verdict(result), ...result.changes.map(entry)].join('\n\n'))
    const problems = problemsNote(result)
    if (problems) warn(problems)
    if (result.more) warn('There are more changes; a larger -n lists them.')
  },
})
