// A conversation in the compact, masked form in which a model reads it.
import type { Message, Part, ToolCall } from '../store/model.ts'
import { formatCount, formatTime } from '../support/format.ts'
import { maskSecrets } from '../support/secrets.ts'
import { truncate } from '../support/text.ts'
import { standing } from './standing.ts'

/** How far past a cut a secret can run. That much more is masked first, so that no half of one is left. */
const SECRET_REACH = 4000
const BASE64_URI = /(data:[\w/+.-]{0,80};base64,)[A-Za-z0-9+/=]{64,}/g

/** Masked, with inline files left out. */
export function guarded(text: string): string {
  return maskSecrets(text.replace(BASE64_URI, '$1…'))
}

/** The start of a text of any size, masked. It may run past `length`, for the caller to cut. */
export function guardedStart(text: string, length: number): string {
  return guarded(text.slice(0, length + SECRET_REACH))
}

function excerpt(text: string, limit: number, partId: string): string {
  const masked = guardedStart(text, limit)
  if (masked.length <= limit && text.length <= limit + SECRET_REACH) return masked
  return `${truncate(masked, limit + 1)} [cut from ${formatCount(text.length)} characters; get_part ${partId} has it all]`
}

export function inputText({ input }: ToolCall): string {
  return typeof input === 'string' ? input : JSON.stringify(input ?? {})
}

function digestPart(part: Part, toolLimit: number): string[] {
  switch (part.type) {
    case 'text':
      return part.text.trim() === '' ? [] : [guarded(part.text)]
    case 'file':
      return [`[attached: ${guarded(part.name ?? part.mime)}]`]
    case 'tool':
      return [
        `[tool ${part.name}] ${excerpt(inputText(part), toolLimit, part.id)}`,
        part.childId ? `[sub-agent session ${part.childId}]` : '',
        part.output ? `[output] ${excerpt(part.output, toolLimit, part.id)}` : '',
        part.metadata.truncated === true ? '[OpenCode stored only part of this output]' : '',
        part.error ? `[failed] ${excerpt(part.error, toolLimit, part.id)}` : '',
      ].filter(Boolean)
    case 'other':
      return [`[${part.kind}] ${excerpt(JSON.stringify(part.data) ?? '', toolLimit, part.id)}`]
    case 'unreadable':
      return [`[${part.problem}]`]
    case 'reasoning':
    case 'marker':
      return []
  }
}

export interface DigestOptions {
  /** The most characters kept of each tool call's input and of its output. */
  toolLimit: number
  reverted: boolean
}

/** Without reasoning or bookkeeping. Empty where that leaves nothing to read. */
export function digestMessage(message: Message, { toolLimit, reverted }: DigestOptions): string {
  const lines = message.parts.flatMap((part) => digestPart(part, toolLimit))
  // An end-of-turn mark repeats the error of the reply before it.
  if (message.error && message.role !== 'idle') lines.push(`[error] ${excerpt(message.error, toolLimit, message.id)}`)
  if (lines.length === 0) return ''
  return [
    `## ${message.role} ${message.id} ${formatTime(message.created)}${standing(message.queued, reverted)}`,
    ...lines,
  ].join('\n')
}
