// Which messages a fork takes, and the rows that make it where no host does.
import type { Message } from '../../model/message.ts'
import type { Session } from '../../model/session.ts'
import type { Row } from '../../sqlite/database.ts'
import { columnList, JSON_LIST, quote, validJson } from '../../sqlite/sql.ts'
import { UserError } from '../../support/errors.ts'
import { number } from '../../support/narrow.ts'
import { oneLine } from '../../support/text.ts'
import { derivedId } from '../convert/ids.ts'
import { internals } from '../internals.ts'
import { readMessages, revertedMessageId } from '../messages/conversation.ts'
import { dataField } from '../messages/parse.ts'
import type { Store } from '../store.ts'
import { copiedId } from './as-copy.ts'
import type { TableRow } from './transfer.ts'

export interface ForkPoint {
  /** The messages that it takes, in order. */
  ids: string[]
  /** How many it leaves out, as they never finished. */
  unfinished: number
  /** The first message after its end, if there is one. */
  next: string | undefined
  /** Whether it takes every message before `next`. */
  unbroken: boolean
  bytes: number
}

/** In a fork it would stay unfinished for ever, with tool calls that have no result. */
function isUnfinished({ role, completed, error, parts }: Message): boolean {
  if (parts.some((part) => part.type === 'tool' && !['completed', 'error'].includes(part.status))) return true
  if (role === 'compaction') return error === null && !parts.some((part) => part.type === 'text' && part.text)
  return role === 'assistant' && completed === null && error === null
}

/** v1's request for a summary. Without its answer, the fork's first prompt would pay for a compaction. */
const asksForSummary = ({ parts }: Message): boolean =>
  parts.some((part) => part.type === 'marker' && part.kind === 'compaction')

/** Without `at`, a fork has all that the session's model would see next, so not what a staged revert has taken back. */
export function forkPoint(store: Store, sessionId: string, at?: string): ForkPoint {
  const stored = store.reader.messageIds(sessionId)
  if (at !== undefined && !stored.includes(at)) {
    throw new UserError(
      store.reader.queuedIds(sessionId).includes(at)
        ? `The message ${at} is still queued, so it is not yet part of the conversation; fork at an earlier one.`
        : `That session has no message with the id "${oneLine(at, 80)}"; opencode-session ${sessionId} --all lists them.`,
    )
  }
  const reverted = stored.indexOf(revertedMessageId(store, sessionId) ?? '')
  const end = at !== undefined ? stored.indexOf(at) + 1 : reverted < 0 ? stored.length : reverted

  const point = { ids: [] as string[], unfinished: 0, bytes: 0 }
  let endsInRequest = false
  for (const message of readMessages(store, stored.slice(0, end))) {
    if (!isUnfinished(message)) {
      point.ids.push(message.id)
      point.bytes += message.bytes
      endsInRequest = asksForSummary(message)
    } else if (message.id === at) {
      throw new UserError(`The message ${at} is not finished; wait for it, or fork at the one before it.`)
    } else point.unfinished++
  }
  if (endsInRequest) point.ids.pop()
  if (point.ids.length === 0) throw new UserError('There is nothing to fork: the session has no finished message.')
  const after = stored.indexOf(point.ids.at(-1) ?? '') + 1
  return { ...point, next: stored[after], unbroken: after === point.ids.length }
}

/** As OpenCode names its own forks. */
export function forkTitle({ title, label }: Pick<Session, 'title' | 'label'>): string {
  const [, base, count] = /^(.+) \(fork #(\d+)\)$/s.exec(title ?? '') ?? []
  return `${base ?? title ?? label} (fork #${Number(count ?? 0) + 1})`
}

/** OpenCode's session ids begin with the time, inverted so that the newest sorts first. */
export function newSessionId(): string {
  const time = BigInt.asUintN(48, ~(BigInt(Date.now()) << 12n))
  return derivedId(`ses_${time.toString(16).padStart(12, '0')}`, crypto.randomUUID())
}

/** What has happened to a session, as against where and how it works. A fork starts without any of it. */
const HISTORY_COLUMN = /^(time_|tokens_|summary_|(cost|revert|share_url|parent_id|idle_outcome|resume_attempts)$)/
/** Where one message names another. Any other mention of an id is part of what was said. */
const MESSAGE_LINK = /"(parentID|tail_start_id|keepID)":"(msg_[\w-]+)"/g
const TOKEN_PATHS = ['input', 'output', 'reasoning', 'cache.read', 'cache.write']

/** The copies keep their times. Being older than the fork is what keeps their spend out of our reports. */
export function* forkRows(store: Store, source: Session, { ids }: ForkPoint, forkId: string): Generator<TableRow> {
  const { db, schema, adapter } = internals(store)
  const { sessions, messages, parts } = adapter.tables
  const marksForks = schema.has(sessions, 'fork_session_id')
  const taken = new Set(ids)
  const renamed = (id: unknown): string => copiedId(String(id), forkId)
  const rowsOf = (table: string, column: string, id: string): Row[] =>
    schema.has(table) ? db.all(`SELECT * FROM ${quote(table)} WHERE ${column} = ?`, id) : []

  function copyOf(row: Row): Row {
    const copy: Row = { ...row, session_id: forkId }
    for (const column of ['id', 'message_id']) if (column in row) copy[column] = renamed(row[column])
    if (typeof row.data !== 'string') return copy
    copy.data = row.data.replace(MESSAGE_LINK, (link, key: string, id: string) =>
      taken.has(id) ? `"${key}":"${renamed(id)}"` : link,
    )
    // A release that does not mark its forks would report what the copies cost a second time.
    if (!marksForks && row.data.includes('"cost":'))
      copy.data = db.value(`SELECT coalesce(json_replace(${validJson('?1')}, '$.cost', 0), ?1)`, String(copy.data))
    return copy
  }

  const row: Row = { id: forkId, title: forkTitle(source), time_created: Date.now() }
  let seq: unknown
  for (const id of ids) {
    for (const message of rowsOf(messages, 'id', id)) {
      seq = message.seq
      row.time_created = Math.max(number(row.time_created), number(message.time_created) + 1)
      yield { table: messages, row: copyOf(message) }
    }
    for (const part of rowsOf(parts, 'message_id', id)) yield { table: parts, row: copyOf(part) }
  }
  for (const ref of rowsOf('blob_ref', 'session_id', source.id))
    if (taken.has(String(ref.message_id))) yield { table: 'blob_ref', row: copyOf(ref) }
  for (const entry of rowsOf('instruction_entry', 'session_id', source.id))
    yield { table: 'instruction_entry', row: copyOf(entry) }
  // v2 numbers the fork's next message from this.
  if (seq !== undefined) yield { table: 'event_sequence', row: { aggregate_id: forkId, seq } }

  const inherited = schema.columnNames(sessions).filter((column) => !HISTORY_COLUMN.test(column))
  const lineage = marksForks
    ? { fork_session_id: source.id, fork_boundary: JSON.stringify({ type: 'through', messageID: ids.at(-1) }) }
    : copiedTokens(store, ids)
  const settings = db.get(`SELECT ${columnList(inherited)} FROM ${sessions} WHERE id = ?`, source.id)
  yield { table: sessions, row: { ...settings, ...lineage, ...row, time_updated: row.time_created } }
}

/** v1 tells from the copies' tokens when to compact, and keeps a session's row at the sum of its messages. */
function copiedTokens(store: Store, ids: readonly string[]): Row {
  const { db, adapter } = internals(store)
  const sums = TOKEN_PATHS.map(
    (path) => `total(${dataField('m', `$.tokens.${path}`)}) AS tokens_${path.replace('.', '_')}`,
  )
  const sql = `SELECT ${sums.join(', ')} FROM ${adapter.tables.messages} m WHERE id IN ${JSON_LIST}`
  return db.get(sql, JSON.stringify(ids)) ?? {}
}
