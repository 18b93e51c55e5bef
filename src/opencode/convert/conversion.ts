import type { Message } from '../../model/message.ts'
import type { Row } from '../../sqlite/database.ts'
import { type Fields, fields, isFields, number, parseJson, text } from '../../support/narrow.ts'
import { slimSessionRow } from '../export/exporter.ts'
import { LARGE_BYTES } from '../export/stored-json.ts'
import { internals } from '../internals.ts'
import { parseTokens, problemWith } from '../messages/parse.ts'
import type { Store } from '../store.ts'
import { unreadableNote } from '../v2/exporter.ts'
import { parseV2Message } from '../v2/message.ts'
import { ofType, paragraphs, promptData, replyData } from './content.ts'
import { addedMessageId } from './ids.ts'
import { toolNotice } from './tool-notice.ts'

/** A row of `session_message`, less its session and sequence number. */
export interface ConvertedMessage {
  id: string
  type: string
  created: number
  updated: number
  data: Fields
}

interface V1Message {
  id: string
  created: number
  updated: number
  /** Undefined where it is broken. */
  data: Fields | undefined
}

const END_BYTES = 500
const ENDS = `substr(CAST(data AS BLOB), 1, ${END_BYTES}) || substr(CAST(data AS BLOB), -${END_BYTES})`

/** v2 has no place for a prompt's diffs. They are all that makes one large, and its text is in its parts. */
const MESSAGES = `SELECT id, time_created, time_updated,
                    CASE WHEN octet_length(data) > ${LARGE_BYTES} AND instr(${ENDS}, '"role":"user"') THEN '{"role":"user"}'
                         WHEN json_valid(data) THEN json_remove(data, '$.summary.diffs') END AS data
                  FROM message WHERE session_id = ? ORDER BY time_created, id`

/** One v1 session as OpenCode's own migration would write it to v2, except that a broken row is marked, not dropped. */
export class Conversion {
  readonly #store: Store
  readonly #id: string
  readonly #onProblem: (description: string) => void
  readonly #messages: V1Message[]
  /** The summary that answers each request for compaction. */
  readonly #summaries = new Map<string, V1Message>()

  constructor(store: Store, id: string, onProblem: (description: string) => void = () => {}) {
    this.#store = store
    this.#id = id
    this.#onProblem = onProblem
    this.#messages = internals(store)
      .db.all(MESSAGES, id)
      .map((row) => {
        const data = parseJson(row.data)
        const known = isFields(data) && (data.role === 'user' || data.role === 'assistant')
        return {
          id: text(row.id),
          created: number(row.time_created),
          updated: number(row.time_updated),
          data: known ? data : undefined,
        }
      })
    for (const message of this.#messages.toReversed()) {
      if (message.data?.summary === true) this.#summaries.set(text(message.data.parentID), message)
    }
  }

  /** The values of its `session_v2` row, without `summary_diffs`. */
  sessionRow(): Row {
    const { summary_diffs: _, ...row } = slimSessionRow(this.#store, this.#id)
    const replies = this.#messages.flatMap(({ data }) => (data?.role === 'assistant' ? [data] : []))
    const sum = (value: (reply: Fields) => unknown): number =>
      replies.reduce((total, reply) => total + number(value(reply)), 0)
    const prompt = row.agent && row.model ? undefined : this.#lastPrompt()
    const { modelID, providerID, variant = 'default' } = fields(prompt?.model)
    return {
      ...row,
      agent: row.agent ?? prompt?.agent ?? null,
      model: row.model ?? (modelID ? JSON.stringify({ id: modelID, providerID, variant }) : null),
      cost: sum((reply) => reply.cost),
      tokens_input: sum((reply) => parseTokens(reply.tokens)?.input),
      tokens_output: sum((reply) => parseTokens(reply.tokens)?.output),
      tokens_reasoning: sum((reply) => parseTokens(reply.tokens)?.reasoning),
      tokens_cache_read: sum((reply) => parseTokens(reply.tokens)?.cacheRead),
      tokens_cache_write: sum((reply) => parseTokens(reply.tokens)?.cacheWrite),
      revert: null,
      permission: null,
      time_compacting: null,
    }
  }

  *messages(): Generator<ConvertedMessage> {
    const absorbed = new Set<string>()
    const delegating = new Set<string>()
    const toolsUsed = new Set<string>()
    let last: ConvertedMessage | undefined

    for (const message of this.#messages) {
      if (absorbed.has(message.id)) continue
      const parts = this.#parts(message, this.#onProblem)
      const summary = ofType(parts, 'compaction').length > 0 ? this.#summaries.get(message.id) : undefined
      if (summary) absorbed.add(summary.id)
      if (ofType(parts, 'subtask').length > 0) delegating.add(message.id)
      // v2 has no form for a command that ran as a sub-agent; the sub-agent's own session has it all.
      if (delegating.has(text(message.data?.parentID)) && parts.some((part) => part.tool === 'task')) continue

      for (last of this.#convert(message, parts, summary)) {
        if (last.type === 'compaction') toolsUsed.clear()
        if (last.type === 'assistant') for (const { tool } of ofType(parts, 'tool')) toolsUsed.add(text(tool))
        yield last
      }
    }

    const notice = toolNotice(toolsUsed)
    if (last && notice) yield converted({ ...last, id: addedMessageId(last.id) }, 'system', { text: notice })
  }

  #convert(message: V1Message, parts: Fields[], summary: V1Message | undefined): ConvertedMessage[] {
    const { id, created, updated, data } = message
    if (!data) {
      const problem = problemWith('Message', id, 0)
      this.#onProblem(problem)
      return [converted(message, 'synthetic', unreadableNote(problem, created, JSON.stringify(parts)))]
    }
    if (data.role === 'assistant') {
      const completed = fields(data.time).completed === undefined ? undefined : updated
      return [converted(message, 'assistant', { ...replyData(data, parts, created), time: { created, completed } })]
    }
    const [request] = ofType(parts, 'compaction')
    return request ? this.#compaction(message, request, summary) : promptMessages(message, parts)
  }

  #compaction(message: V1Message, request: Fields, summary: V1Message | undefined): ConvertedMessage[] {
    if (!summary || summary.data?.error || fields(summary.data?.time).completed === undefined) return []
    const tailStart = this.#messages.findIndex(({ id }) => id === request.tail_start_id)
    const tail = tailStart < 0 ? [] : this.#messages.slice(tailStart, this.#messages.indexOf(message))
    const recent = tail.flatMap((kept) => spoken(kept, this.#parts(kept))).join('\n\n')
    return [
      converted({ ...message, updated: Math.max(message.updated, summary.updated) }, 'compaction', {
        status: 'completed',
        reason: request.auto ? 'auto' : 'manual',
        summary: paragraphs(ofType(this.#parts(summary, this.#onProblem), 'text').filter((part) => part.text)),
        metadata: recent === '' ? undefined : { recent },
      }),
    ]
  }

  #lastPrompt(): Fields | undefined {
    return this.#messages.findLast((message) => {
      if (message.data?.role !== 'user' || !message.data.model) return false
      const types = this.#parts(message).map(({ type }) => type)
      return !types.includes('compaction') && (types.length === 0 || types.some((type) => type !== 'subtask'))
    })?.data
  }

  #parts({ id }: V1Message, onProblem?: (description: string) => void): Fields[] {
    return internals(this.#store)
      .db.all('SELECT id, data FROM part WHERE message_id = ? ORDER BY id', id)
      .map((row) => {
        const part = parseJson(row.data)
        if (isFields(part)) return part
        const problem = problemWith('Part', text(row.id), 0)
        onProblem?.(problem)
        return { type: 'text', text: problem }
      })
  }
}

/** A v1 session's messages, as they would be read from v2. */
export function* convertedMessages(store: Store, session_id: string): Generator<Message> {
  for (const { id, type, created, data } of new Conversion(store, session_id).messages())
    yield parseV2Message({ id, session_id, type, time_created: created, data: JSON.stringify(data) })
}

function converted({ id, created, updated }: Omit<V1Message, 'data'>, type: string, data: Fields): ConvertedMessage {
  return { id, type, created, updated, data: { ...data, time: data.time ?? { created } } }
}

/** v2 keeps what the host added to a prompt in a message of its own. */
function promptMessages(message: V1Message, parts: Fields[]): ConvertedMessage[] {
  const prompt = promptData(parts)
  const added = ofType(parts, 'text').filter((part) => part.synthetic && !part.ignored)
  if (added.length === 0) {
    return !prompt && ofType(parts, 'subtask').length > 0 ? [] : [converted(message, 'user', prompt ?? { text: '' })]
  }
  const note = { text: paragraphs(added) }
  if (!prompt) return [converted(message, 'synthetic', note)]
  return [
    converted(message, 'user', prompt),
    converted({ ...message, id: addedMessageId(message.id) }, 'synthetic', note),
  ]
}

/** The messages that a compaction kept, as it quotes them to the model. */
function spoken({ data }: V1Message, parts: Fields[]): string[] {
  if (data?.role === 'user') return [`[User]: ${paragraphs(ofType(parts, 'text').filter((part) => !part.ignored))}`]
  return parts.flatMap((part) => {
    if (part.type === 'text') return `[Assistant]: ${part.text}`
    return part.type === 'reasoning' && part.text ? `[Assistant reasoning]: ${part.text}` : []
  })
}
