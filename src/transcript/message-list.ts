import { fileChanges, unifiedDiff } from '../model/diff.ts'
import type { Message, Part, Role } from '../model/message.ts'
import { inputText, partText } from '../model/part-text.ts'
import { readOutline } from '../opencode/messages/conversation.ts'
import { type Store, withStore } from '../opencode/store.ts'
import { UserError } from '../support/errors.ts'
import { maskData, maskSecrets } from '../support/secrets.ts'
import { oneLine } from '../support/text.ts'
import { toolSummary } from './tool-summary.ts'

export interface ListedMessage {
  id: string
  role: Role
  created: number
  reverted: boolean
  queued: boolean
  /** What was said, in full, and a line for each tool call, attachment and error. */
  text: string
  /** One for each edit, write or patch that succeeded. */
  diffs: { partId: string; diff: string }[]
}

interface Request {
  store: string
  id: string
  raw?: boolean
}

/** The last `limit` messages of a session, oldest first. */
export function listMessages({
  store: path,
  id,
  limit,
  raw = false,
}: Request & { limit: number }): Promise<ListedMessage[]> {
  return withStore(path, (store) => {
    const { ids, revertedFrom } = readOutline(store, id)
    const last = walk(store, ids, ids.length - 1, -1).take(limit)
    return [...last.map(({ message, index }) => listed(message, index >= revertedFrom, raw))].reverse()
  })
}

/** The message with this id, or the one that holds the part with this id. */
export function requireMessage(store: Store, id: string): Message {
  const address = store.reader.locate(id)
  const message = address && store.reader.message(address.messageId)
  if (message && (message.id === id || message.parts.some((part) => part.id === id))) return message
  throw new UserError(
    `No part or message has the id "${oneLine(id, 80)}"; ids must be exact, so copy a whole one from a search.`,
  )
}

export interface Excerpt {
  sessionId: string
  messageId: string
  messages: ListedMessage[]
}

/** A message or a part in full, with reasoning and tool output, between `context` messages on each side. */
export function messagesAround({
  store: path,
  id,
  context,
  raw = false,
}: Request & { context: number }): Promise<Excerpt> {
  return withStore(path, (store) => {
    const found = requireMessage(store, id)
    const { ids, revertedFrom } = readOutline(store, found.sessionId)
    const at = ids.indexOf(found.id)
    const beside = (step: number): ListedMessage[] => [
      ...walk(store, ids, at + step, step)
        .take(context)
        .map(({ message, index }) => listed(message, index >= revertedFrom, raw)),
    ]
    const middle = listed(found, at >= revertedFrom, raw, (part) => id === found.id || id === part.id)
    return {
      sessionId: found.sessionId,
      messageId: found.id,
      messages: [...beside(-1).reverse(), middle, ...beside(1)],
    }
  })
}

/** End-of-turn marks are passed over. */
function* walk(
  store: Store,
  ids: string[],
  from: number,
  step: number,
): Generator<{ message: Message; index: number }> {
  for (let index = from; index >= 0 && index < ids.length; index += step) {
    const message = store.reader.message(ids[index] ?? '')
    if (message && message.role !== 'idle') yield { message, index }
  }
}

function listed(message: Message, reverted: boolean, raw: boolean, inFull = (_: Part) => false): ListedMessage {
  const { id, role, created, queued, parts, error } = message
  const lines = parts.flatMap((part) => [partLine(part, raw), ...(inFull(part) ? details(part, raw) : [])])
  const text = [...lines, error && `[error] ${error}`].flatMap((line) => (line ? [raw ? line : maskSecrets(line)] : []))
  const diffs = parts.flatMap((part) => {
    const diff = part.type === 'tool' && part.status === 'completed' && unifiedDiff(fileChanges(part), { raw })
    return diff ? { partId: part.id, diff } : []
  })
  return { id, role, created, reverted: reverted && !queued, queued, text: text.join('\n'), diffs }
}

function partLine(part: Part, raw: boolean): string | null {
  if (part.type === 'text') return part.text.trim()
  if (part.type === 'tool')
    return `[tool${part.status === 'completed' ? '' : `, ${part.status}`}] ${toolSummary(raw ? part : { ...part, input: maskData(part.input) })}`
  if (part.type === 'file') return `[file] ${part.name ?? part.mime}`
  if (part.type === 'unreadable') return `[error] ${partText(part)}`
  return part.type === 'other' ? `[${part.kind}]` : null
}

/** What a part's line leaves out. */
function details(part: Part, raw: boolean): (string | null)[] {
  const shown = (data: unknown): string => inputText(raw ? data : maskData(data))
  if (part.type === 'reasoning') return [`[reasoning] ${part.text.trim()}`]
  if (part.type === 'other') return [shown(part.data)]
  if (part.type !== 'tool') return []
  const diff = unifiedDiff(fileChanges(part), { raw })
  return [
    diff === '' ? shown(part.input) : part.status === 'completed' ? null : diff,
    part.output && `[output]\n${part.output.trimEnd()}`,
    part.error && `[failed] ${part.error}`,
  ]
}
