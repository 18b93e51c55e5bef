// What has been redacted, remembered without its text, and its removal from the undo file itself.
import { CREDENTIAL_TABLES } from '../opencode/catalogue.ts'
import { type Redaction, Redactions } from '../opencode/redaction/redactor.ts'
import { COPY_PREFIX } from '../sqlite/copies.ts'
import { asSqlValue, type Database, type Row, type SqlValue } from '../sqlite/database.ts'
import { Schema } from '../sqlite/schema.ts'
import { columnList, quote } from '../sqlite/sql.ts'
import { fields, isFields, list, number, parseJson, strings, text } from '../support/narrow.ts'
import { parseMarks, type StampedMarks } from './marks.ts'
import { readUndoFileAlone } from './undo-file.ts'

/** Only `done` is at rest. The others name the work that the next change finishes if this one is killed. */
export type RedactionState = 'replacing' | 'rebuilding' | 'done'

export interface StoredRedaction extends Redaction {
  state: string
  /** When it came into that state. */
  time: number
}

export function rememberRedaction(db: Database, { salt, texts, names, scope }: Redaction): void {
  const lists = [texts, names, scope].map((one) => one && JSON.stringify(one))
  db.run(`REPLACE INTO undo.redaction VALUES (?, 'replacing', ?, ?, ?, ?)`, salt, Date.now(), ...lists)
}

export function setRedactionState(db: Database, { salt }: Redaction, state: RedactionState): void {
  db.run('UPDATE undo.redaction SET state = ?, time = ? WHERE salt = ?', state, Date.now(), salt)
}

export function selectRedactions(db: Database): StoredRedaction[] {
  if (!new Schema(db, 'undo').has('redaction')) return []
  return db.all('SELECT * FROM undo.redaction ORDER BY rowid').map((row) => ({
    salt: text(row.salt),
    state: text(row.state),
    time: number(row.time),
    texts: list(parseJson(row.texts))
      .map(fields)
      .map(({ hint, length, digest }) => ({ hint: number(hint), length: number(length), digest: text(digest) })),
    names: strings(parseJson(row.names)),
    scope: row.scope === null ? null : strings(parseJson(row.scope)),
  }))
}

/** `db` has the undo file attached, if there is one. */
export const redactionsIn = (db: Database | undefined): Redactions => new Redactions(db ? selectRedactions(db) : [])

/** Without opening the store. */
export const readRedactions = (storeName: string): Redactions =>
  new Redactions(readUndoFileAlone(storeName, selectRedactions) ?? [])

/** For the marks that a backup folder has of a session, among which is its title. */
export const redactMarks = (redactions: Redactions, session: string, marks: StampedMarks): StampedMarks =>
  parseMarks(parseJson(redactions.for(session).stored(JSON.stringify(marks))))

/** The columns of one of our rows that must change. A saved value changes just as it does in the store. */
type Changes = (row: Row, redactions: Redactions) => Row

const savedValues =
  (table: (row: Row) => string): Changes =>
  (row, redactions) => {
    const redactor = redactions.for(text(row.session))
    const column = text(row.name)
    const changed = ['old', 'new'].map((side) => [
      side,
      redactor.changes({ table: table(row), row: { [column]: row[side] } })[column],
    ])
    return Object.fromEntries(changed.filter(([, value]) => value !== undefined))
  }

const RECORDS: Record<string, Changes> = {
  trash: ({ session, label }, redactions) => redactions.for(text(session)).changes({ table: '', row: { label } }),
  change_value: savedValues(() => ''),
  change_cell: savedValues((row) => text(row.table)),
  change_mark: savedValues(() => ''),
  synced: ({ session, marks }, redactions) => redactions.for(text(session)).changes({ table: '', row: { marks } }),
  change_row({ session, written }, redactions) {
    const change = fields(parseJson(written))
    const redacted = (row: unknown): unknown =>
      isFields(row) ? { ...row, ...redactions.for(text(session)).changes({ table: text(change.table), row }) } : row
    const after = JSON.stringify({ ...change, old: redacted(change.old), set: redacted(change.set) })
    return after === JSON.stringify(change) ? {} : { written: after }
  },
}

export interface UndoRow {
  table: string
  /** SQL that selects the row, with `key` as its parameters. */
  where: string
  key: SqlValue[]
  changes: Row
}

/** The rows of the trash and of the undo records that hold something redacted. No lock is held between two. */
export function* undoRowsHolding(db: Database, redactions: Redactions, tick: () => void): Generator<UndoRow> {
  const schema = new Schema(db, 'undo')
  for (const table of schema.tables) {
    const copied = table.startsWith(COPY_PREFIX) ? table.slice(COPY_PREFIX.length) : undefined
    const changesOf: Changes | undefined =
      copied === undefined ? RECORDS[table] : (row) => redactions.changes({ table: copied, row })
    if (!changesOf || CREDENTIAL_TABLES.includes(copied ?? '')) continue
    const columns = schema.primaryKey(table).length > 0 ? schema.primaryKey(table) : ['rowid']
    const where = columns.map((name) => `${quote(name)} = ?`).join(' AND ')
    for (const found of db.all(`SELECT ${columnList(columns)} FROM undo.${quote(table)}`)) {
      tick()
      const key = Object.values(found).map(asSqlValue)
      const changes = changesOf(fields(db.get(`SELECT * FROM undo.${quote(table)} WHERE ${where}`, ...key)), redactions)
      if (Object.keys(changes).length > 0) yield { table, where, key, changes }
    }
  }
}

export function redactUndoFile(db: Database, redactions: Redactions, tick: () => void): void {
  db.transaction(() => {
    for (const { table, where, key, changes } of undoRowsHolding(db, redactions, tick)) {
      const columns = Object.keys(changes).map((name) => `${quote(name)} = ?`)
      const values = Object.values(changes).map(asSqlValue)
      db.run(`UPDATE undo.${quote(table)} SET ${columns} WHERE ${where}`, ...values, ...key)
    }
  })
}
