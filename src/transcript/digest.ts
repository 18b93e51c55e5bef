// A conversation in the compact, masked form in which a model reads it.

import type { Message } from '../model/message.ts'
import { guarded, labelledPart, markedHeading } from '../model/part-text.ts'
import { formatCount, formatTime } from '../support/format.ts'
import { truncate } from '../support/text.ts'

const FOCUS_TOOL_LIMIT = 4000

/** The start of a long text, and how to get the rest. */
export function excerpt(masked: string, limit: number, partId: string): string {
  if (masked.length <= limit) return masked
  return `${truncate(masked, limit + 1)} [cut from ${formatCount(masked.length)} characters; get_part ${partId} has it all]`
}

export interface DigestOptions {
  /** The most characters kept of each tool call's input and of its output. */
  toolLimit: number
  reverted: boolean
  /** It is the message that was asked for, so its reasoning and more of its tool calls are kept. */
  isFocus?: boolean
}

/** Without reasoning or bookkeeping. Empty where that leaves nothing to read. */
export function digestMessage(message: Message, { toolLimit: usual, reverted, isFocus }: DigestOptions): string {
  const toolLimit = isFocus ? FOCUS_TOOL_LIMIT : usual
  const lines = message.parts
    .filter(({ type }) => (isFocus || type !== 'reasoning') && type !== 'marker')
    .map((part) => labelledPart(part, { cut: (text) => excerpt(text, toolLimit, part.id) }))
    .filter((text) => text.trim() !== '')
  // An end-of-turn mark repeats the error of the reply before it.
  if (message.error && message.role !== 'idle')
    lines.push(`[error] ${excerpt(guarded(message.error), toolLimit, message.id)}`)
  if (lines.length === 0) return ''
  return [
    markedHeading(`## ${message.role} ${message.id} ${formatTime(message.created)}`, message, reverted),
    ...lines,
  ].join('\n')
}
