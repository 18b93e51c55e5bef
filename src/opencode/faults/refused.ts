// Sessions whose history the provider refuses. OpenCode sends all of it with each prompt, so each one fails.

import type { Message, ToolCall } from '../../model/message.ts'
import { type Fields, fields, list, parseJson, text } from '../../support/narrow.ts'
import { oneLine } from '../../support/text.ts'
import { internals } from '../internals.ts'
import { readMessages } from '../messages/conversation.ts'
import { dataField, LIMITED_DATA } from '../messages/parse.ts'
import { type Cell, type NewValue, readRow, selectCells } from '../rows/cells.ts'
import type { Store } from '../store.ts'

export interface Refusal {
  cause: 'image' | 'tool-call'
  /** What the provider said. */
  error: string
  /** How many images or calls become text. */
  count: number
  values: NewValue[]
}

const PASSING = /rate.?limit|quota|overloaded|billing|credit|timed? ?out/i
const ABOUT_CALL =
  /tool_use\b.*\btool_result|tool_call.*(followed by|response|respond)|no tool output found|tool results? (is |are )?missing|function (response|call) (parts|turn)|toolResult blocks|only support text, reasoning, and tool-call/is
const ABOUT_IMAGE = /\bimages?\b|\bimage_|\bmedia.?type\b/i

/** The last reply of a session, if it is an error. */
function lastFailure(store: Store, sessionId: string): Message | undefined {
  const { db, adapter, reader } = internals(store)
  const { where, newestFirst } = adapter.tables.replies
  const sql = `SELECT iif(${dataField('m', 'error')} IS NULL, NULL, id) FROM ${reader.messageTable} m
    WHERE session_id = ? AND ${where} ORDER BY ${newestFirst} LIMIT 1`
  const id = db.value(sql, sessionId)
  return typeof id === 'string' ? reader.message(id) : undefined
}

/** Undefined unless the session ends in such an error, and still holds something that could have caused it. */
export function findRefusal(store: Store, sessionId: string): Refusal | undefined {
  const failure = lastFailure(store, sessionId)
  const error = failure?.error ?? ''
  const cause = PASSING.test(error) ? null : ABOUT_CALL.test(error) ? 'tool-call' : ABOUT_IMAGE.test(error) && 'image'
  if (!failure || !cause) return undefined

  // Each note names the failure, which tells a session that is mended from one that has failed again.
  const reason = `the provider refused it in ${failure.id}`
  const items: Item[] = []
  let lastAccepted = 0
  const ids = store.reader.messageIds(sessionId)
  for (const message of readMessages(store, ids.slice(0, ids.indexOf(failure.id) + 1))) {
    if (message.parts.some((part) => JSON.stringify(part).includes(reason))) return undefined
    // What a reply's own tools returned is first sent with the next request.
    if (message.role === 'assistant' && message.error === null) lastAccepted = items.length
    for (const part of message.parts) {
      if (part.type === 'tool')
        items.push({ messageId: message.id, call: part, hasImage: part.attachments.some(isImage) })
      if (part.type === 'file' && isImage(part)) items.push({ messageId: message.id, hasImage: true })
    }
  }

  const calls = items.filter(({ call }) => call?.callId)
  const words = new Set(error.split(/[^\w-]+/))
  const suspects =
    cause === 'image'
      ? [items.slice(lastAccepted), items].map((some) => some.filter(({ hasImage }) => hasImage))
      : [
          calls.filter(({ call }) => words.has(call?.callId ?? '')),
          calls.filter(({ call }) => call?.status !== 'completed' && call?.status !== 'error'),
          calls.filter(({ messageId, call }) => ranAtProvider(store, messageId).has(call?.callId ?? '')),
        ]
  const chosen = suspects.find((some) => some.length > 0) ?? []
  const edit = cause === 'image' ? withoutImages(reason) : withCallsAsText(chosen, reason)
  const values = [...new Set(chosen.map(({ messageId }) => messageId))].flatMap((id) => edited(store, id, edit))
  return values.length > 0 ? { cause, error, count: chosen.length, values } : undefined
}

interface Item {
  messageId: string
  call?: ToolCall
  hasImage: boolean
}

const isImage = (file: unknown): boolean => text(fields(file).mime).startsWith('image/')

/** Takes a v1 part, or a v2 message or content item, and gives it back itself if it has nothing to change. */
type Edit = (data: Fields) => Fields

/** The rows that hold a message's content, parsed. */
function contentOf(store: Store, messageId: string): { cell: Cell; old: Fields }[] {
  const { messages, parts, contentInMessages } = internals(store).adapter.tables
  const cells = [
    ...selectCells(store, parts, 'data', 'message_id = ?', messageId),
    ...(contentInMessages ? selectCells(store, messages, 'data', 'id = ?', messageId) : []),
  ]
  return cells.map((cell) => ({ cell, old: fields(parseJson(readRow(store, cell, LIMITED_DATA).data)) }))
}

/** The calls that a provider ran itself, such as a web search. Their results are in a form that others cannot be sent. */
function ranAtProvider(store: Store, messageId: string): Set<unknown> {
  const items = contentOf(store, messageId).flatMap(({ old }) => [old, ...list(old.content).map(fields)])
  const ran = items.filter(({ executed, metadata }) => executed === true || fields(metadata).providerExecuted === true)
  return new Set(ran.map(({ callID, id }) => callID ?? id))
}

function edited(store: Store, messageId: string, edit: Edit): NewValue[] {
  return contentOf(store, messageId).flatMap(({ cell, old }) => {
    const data = Array.isArray(old.content) ? { ...old, content: old.content.map(fields).map(edit) } : edit(old)
    const to = JSON.stringify(data)
    if (to === JSON.stringify(old)) return []
    const isRetyped = cell.table === 'session_part' && data.type !== old.type
    return [{ cell, to }, ...(isRetyped ? [{ cell: { ...cell, column: 'type', bytes: 0 }, to: text(data.type) }] : [])]
  })
}

function withoutImages(reason: string): Edit {
  const note = (file: unknown): string => {
    const name = oneLine(text(fields(file).name ?? fields(file).filename))
    return `[An image${name && `, ${name},`} was taken out here, as ${reason}.]`
  }
  /** For an object with a text and, beside it, a list of files. */
  const movedInto = (holder: Fields, words: string, files: string): Fields => {
    const [all, images] = [list(holder[files]), list(holder[files]).filter(isImage)]
    if (images.length === 0) return holder
    const said = [text(holder[words]), ...images.map(note)].join('\n')
    return { ...holder, [words]: said, [files]: all.filter((file) => !isImage(file)) }
  }
  const asText = (file: unknown): Fields => (isImage(file) ? { type: 'text', text: note(file) } : fields(file))
  return (data) => {
    if (data.type === 'file') return asText(data)
    if (data.type !== 'tool') return movedInto(data, 'text', 'files')
    const state = movedInto(fields(data.state), 'output', 'attachments')
    return { ...data, state: Array.isArray(state.content) ? { ...state, content: state.content.map(asText) } : state }
  }
}

/** As text, a call needs no result, whatever kept OpenCode from sending one. */
function withCallsAsText(chosen: Item[], reason: string): Edit {
  const calls = new Map(chosen.map(({ call }) => [call?.callId, call]))
  return (data) => {
    const call = data.type === 'tool' && calls.get(text(data.callID ?? data.id))
    if (!call) return data
    const result = call.output || call.error
    const lines = [
      `[A call of ${call.name} was turned into text here, as ${reason}.]`,
      `Input: ${JSON.stringify(call.input)}`,
      result ? `Result: ${result}` : 'It has no result.',
    ]
    return { type: 'text', text: lines.join('\n') }
  }
}
