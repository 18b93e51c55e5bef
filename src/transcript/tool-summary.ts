import type { ToolCall } from '../model/message.ts'
import { patchedFiles } from '../model/tool-calls.ts'
import { fields, optionalText, text } from '../support/narrow.ts'
import { oneLine } from '../support/text.ts'

/** The arguments that say most about a call, best first. */
const TELLING = ['command', 'pattern', 'query', 'url', 'filePath', 'path', 'description', 'name', 'id', 'code']
const SUBJECT_LENGTH = 120

export function toolSubject(input: unknown): string {
  const values = fields(input)
  if (typeof values.patchText === 'string') return patchedFiles(values.patchText).join(', ')
  if (Array.isArray(values.todos)) {
    return `${values.todos.filter((todo) => fields(todo).status === 'completed').length}/${values.todos.length} done`
  }
  return text([...TELLING.map((name) => values[name]), ...Object.values(values), input].find(optionalText))
}

function outcome({ status, metadata }: ToolCall): string {
  if (status === 'error') return ' (failed)'
  if (status !== 'completed') return ' (unfinished)'
  return typeof metadata.exit === 'number' && metadata.exit !== 0 ? ` (exit ${metadata.exit})` : ''
}

/** One printable line, such as `shell: npm test (exit 1)`. `guard` sees the text before it is cut. */
export function toolSummary(call: ToolCall, guard = (text: string): string => text): string {
  const about = oneLine(guard(toolSubject(call.input)).slice(0, 40 * SUBJECT_LENGTH), SUBJECT_LENGTH)
  return `${oneLine(call.name, 60) || 'tool'}${about && `: ${about}`}${outcome(call)}`
}
