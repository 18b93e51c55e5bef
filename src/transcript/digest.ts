// A conversation in the compact, masked form in which a model reads it.
import type { Message, Part, ToolCall } from '../model/message.ts'
import { formatCount, formatTime } from '../support/format.ts'
import { maskData, maskSecrets } from '../support/secrets.ts'
import { truncate } from '../support/text.ts'
import { standing } from './standing.ts'

// Not `{64,}`, on which V8 overflows its stack for a large file.
const BASE64_URI = /(data:[\w/+.-]{0,80};base64,)[A-Za-z0-9+/=]{64}[A-Za-z0-9+/=]*/g

/** Masked, with inline files left out. */
export function guarded(text: string): string {
  return maskSecrets(text.replace(BASE64_URI, '$1…'))
}

/** Data as JSON. Its strings are masked first, since escaping would hide their secrets. */
export function guardedJson(data: unknown): string {
  return guarded(JSON.stringify(maskData(data, guarded)) ?? '')
}

export function guardedInput({ input }: ToolCall): string {
  return typeof input === 'string' ? guarded(input) : guardedJson(input ?? {})
}

function excerpt(masked: string, limit: number, partId: string): string {
  if (masked.length <= limit) return masked
  return `${truncate(masked, limit + 1)} [cut from ${formatCount(masked.length)} characters; get_part ${partId} has it all]`
}

function digestPart(part: Part, toolLimit: number): string[] {
  switch (part.type) {
    case 'text':
      return part.text.trim() === '' ? [] : [guarded(part.text)]
    case 'file':
      return [`[attached: ${guarded(part.name ?? part.mime)}]`]
    case 'tool':
      return [
        `[tool ${part.name}] ${excerpt(guardedInput(part), toolLimit, part.id)}`,
        part.childId ? `[sub-agent session ${part.childId}]` : '',
        part.output ? `[output] ${excerpt(guarded(part.output), toolLimit, part.id)}` : '',
        part.metadata.truncated === true ? '[OpenCode stored only part of this output]' : '',
        part.error ? `[failed] ${excerpt(guarded(part.error), toolLimit, part.id)}` : '',
      ].filter(Boolean)
    case 'other':
      return [`[${part.kind}] ${excerpt(guardedJson(part.data), toolLimit, part.id)}`]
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
  if (message.error && message.role !== 'idle')
    lines.push(`[error] ${excerpt(guarded(message.error), toolLimit, message.id)}`)
  if (lines.length === 0) return ''
  return [
    `## ${message.role} ${message.id} ${formatTime(message.created)}${standing(message.queued, reverted)}`,
    ...lines,
  ].join('\n')
}
