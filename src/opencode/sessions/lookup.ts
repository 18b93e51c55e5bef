import type { Session, SessionDetails } from '../../model/session.ts'
import type { Row, SqlValue } from '../../sqlite/database.ts'
import { UserError } from '../../support/errors.ts'
import { number, optionalNumber, optionalText, parseJson, strings, text } from '../../support/narrow.ts'
import { maskSecrets } from '../../support/secrets.ts'
import { oneLine, printable, truncate } from '../../support/text.ts'
import { internals } from '../internals.ts'
import { parseModel } from '../messages/parse.ts'
import type { Store } from '../store.ts'

const PLACEHOLDER_TITLE = /^(New|Child) session - \d{4}-\d\d-\d\dT[\d:.]+Z$/
const PROMPT_LABEL_LENGTH = 80
const TITLE_LABEL_LENGTH = 1000

/** Never `*`: `revert` and `summary_diffs` can run to hundreds of megabytes. */
function selection(store: Store, columns: string[]): string {
  const { schema, reader } = internals(store)
  return columns.map((column) => `${schema.columnOrNull(reader.sessionTable, column)} AS ${column}`).join(', ')
}

const LIST_COLUMNS = [
  'id',
  'project_id',
  'parent_id',
  'directory',
  'title',
  'cost',
  'time_created',
  'time_updated',
  'time_archived',
]

/** Sessions by a clause on the columns above, such as `WHERE parent_id = ? ORDER BY time_created`. */
export function selectSessions(store: Store, clause: string, ...parameters: SqlValue[]): Session[] {
  const { db, reader } = internals(store)
  const sql = `SELECT ${selection(store, LIST_COLUMNS)} FROM ${reader.sessionTable} ${clause}`
  return db.all(sql, ...parameters).map((row) => toSession(store, row))
}

function toSession(store: Store, row: Row): Session {
  const id = text(row.id)
  const title = realTitle(row.title)
  return {
    id,
    label: title === null ? promptLabel(store, id) : titleLabel(title),
    title,
    projectId: text(row.project_id),
    parentId: optionalText(row.parent_id),
    directory: text(row.directory),
    cost: number(row.cost),
    created: number(row.time_created),
    updated: number(row.time_updated),
    archived: optionalNumber(row.time_archived),
  }
}

/** Null where there is none, or only the host's placeholder. */
export function realTitle(stored: unknown): string | null {
  return typeof stored !== 'string' || stored.trim() === '' || PLACEHOLDER_TITLE.test(stored) ? null : stored
}

function titleLabel(title: string): string {
  const label = oneLine(title, TITLE_LABEL_LENGTH)
  // A title that has to be cut or joined into one line is masked first, as no later mask might recognise what is left.
  return label === title.trim() ? label : oneLine(maskSecrets(title), TITLE_LABEL_LENGTH)
}

function promptLabel(store: Store, id: string): string {
  // Masked here because the cut could leave part of a key that no later mask would recognise.
  return oneLine(maskSecrets(store.reader.firstPrompt(id) ?? ''), PROMPT_LABEL_LENGTH) || 'Untitled session'
}

export function findSession(store: Store, id: string): Session | undefined {
  return selectSessions(store, 'WHERE id = ?', id)[0]
}

export function countSessions(store: Store): number {
  const { db, reader } = internals(store)
  return number(db.value(`SELECT count(*) FROM ${reader.sessionTable}`))
}

export function hasSession(store: Store, id: string): boolean {
  const { db, reader } = internals(store)
  return db.get(`SELECT 1 FROM ${reader.sessionTable} WHERE id = ?`, id) !== undefined
}

export function missingIds(store: Store, ids: readonly string[]): string[] {
  const { db, reader } = internals(store)
  const sql = `SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM ${reader.sessionTable} WHERE id = value)`
  return strings(db.column(sql, JSON.stringify(ids)))
}

/** An id means exactly that session, or an error. */
export function requireSession(store: Store, id: string): Session {
  const session = findSession(store, id)
  if (session) return session
  throw new UserError(
    `No session has the id "${printable(truncate(id, 80))}"; ids must be exact, so copy the whole id from the list.`,
  )
}

/** Each session once, in the order given. One unknown id fails them all. */
export function requireSessions(store: Store, ids: readonly string[]): Session[] {
  return [...new Set(ids)].map((id) => requireSession(store, id))
}

/** A session's direct sub-agents, oldest first. */
export function childSessions(store: Store, id: string): Session[] {
  return selectSessions(store, 'WHERE parent_id = ? AND id != parent_id ORDER BY time_created, id', id)
}

const DETAIL_COLUMNS = ['slug', 'version', 'agent', 'model', 'share_url', 'fork_session_id']

export function sessionDetails(store: Store, id: string): SessionDetails {
  const { db, reader } = internals(store)
  const row = db.get(`SELECT ${selection(store, DETAIL_COLUMNS)} FROM ${reader.sessionTable} WHERE id = ?`, id) ?? {}
  const stored = { agent: optionalText(row.agent), model: parseModel(parseJson(row.model)) }
  const fallback = stored.agent && stored.model ? stored : reader.lastReply(id)
  return {
    slug: text(row.slug),
    version: text(row.version),
    agent: stored.agent ?? fallback.agent,
    model: stored.model ?? fallback.model,
    shareUrl: optionalText(row.share_url),
    forkOf: optionalText(row.fork_session_id),
  }
}
