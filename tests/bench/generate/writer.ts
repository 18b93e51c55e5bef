// Writes drafted sessions into a new store with the schema and migration history of a real one.
import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite'
import type { Generation } from '../../support/host-process.ts'
import type { MessageDraft, Project, SessionDraft, Spend } from './drafts.ts'
import type { Random } from './random.ts'
import { v1 } from './v1.ts'
import { v2 } from './v2.ts'

export type Row = Record<string, SQLInputValue>
export type Insert = (table: string, row: Row) => void

/** How one generation lays a session out in rows. */
export interface Format {
  sessionTable: string
  /** Whether a fork's row counts the spend of the messages that it copied. */
  countsCopiedSpend: boolean
  projectColumns(time: number): Row
  projectFolderTable: string
  begin(session: SessionDraft, insert: Insert, random: Random): SessionFormat
}

export interface SessionFormat {
  /** Writes a message, and gives its id. */
  add(draft: MessageDraft, copied: boolean): string
  /** The columns of the session's row that are particular to the generation, and its last event number. */
  end(updated: number): { columns: Row; seq: number }
}

export interface SessionWriter {
  add(draft: MessageDraft): string
  finish(): void
}

const FIXTURES = join(import.meta.dirname, '../../fixtures')

export class StoreWriter {
  readonly #file: string
  readonly #db: DatabaseSync
  readonly #format: Format
  readonly #random: Random
  readonly #statements = new Map<string, StatementSync>()
  #sessions = 0

  constructor(file: string, generation: Generation, random: Random) {
    this.#file = file
    this.#format = { v1, v2 }[generation]
    this.#random = random
    // A session's row is written after its messages, once its totals are known.
    this.#db = new DatabaseSync(file, { enableForeignKeyConstraints: false })
    this.#db.exec('PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000; BEGIN')
    this.#db.exec(readFileSync(join(FIXTURES, `schema-${generation}.sql`), 'utf8'))

    const real = new DatabaseSync(join(FIXTURES, `${generation}.db`), { readOnly: true })
    for (const row of real.prepare('SELECT * FROM migration').all()) this.#insert('migration', row)
    real.close()
  }

  addProject({ id, directory }: Project, time: number): void {
    const times = { time_created: time, time_updated: time }
    const particular = this.#format.projectColumns(time)
    this.#insert('project', { id, worktree: directory, vcs: 'git', sandboxes: '[]', ...times, ...particular })
    this.#insert(this.#format.projectFolderTable, { project_id: id, directory, time_created: time })
  }

  beginSession(session: SessionDraft): SessionWriter {
    const format = this.#format.begin(session, this.#insert, this.#random)
    // OpenCode stores a session's row as it starts, so a parent's comes before those of its sub-agents.
    const rowid = ++this.#sessions
    const spends: Spend[] = []
    let updated = session.time

    for (const { draft } of session.fork?.messages ?? []) {
      format.add(draft, true)
      if (draft.type !== 'user' && this.#format.countsCopiedSpend) spends.push(draft)
    }
    return {
      add(draft) {
        if (draft.type !== 'user') spends.push({ cost: draft.cost, tokens: draft.tokens })
        updated = draft.type === 'user' ? draft.time : draft.completed
        return format.add(draft, false)
      },
      finish: () => {
        const { columns, seq } = format.end(updated)
        this.#insert('event_sequence', { aggregate_id: session.id, seq })
        this.#insert(this.#format.sessionTable, { rowid, ...sessionRow(session, spends, updated), ...columns })
      },
    }
  }

  close(): void {
    this.#db.exec('COMMIT; PRAGMA journal_mode = WAL')
    this.#db.close()
    chmodSync(this.#file, 0o600)
  }

  /** Every row of one table has the same columns, so each table needs one statement. */
  #insert: Insert = (table, row) => {
    let statement = this.#statements.get(table)
    if (!statement) {
      const columns = Object.keys(row)
      statement = this.#db.prepare(`INSERT INTO ${table} (${columns}) VALUES (${columns.map(() => '?')})`)
      this.#statements.set(table, statement)
    }
    statement.run(...Object.values(row))
  }
}

function sessionRow(session: SessionDraft, spends: Spend[], updated: number): Row {
  const total = (part: (spend: Spend) => number) => spends.reduce((sum, spend) => sum + part(spend), 0)
  return {
    id: session.id,
    project_id: session.project.id,
    parent_id: session.parentId ?? null,
    directory: session.project.directory,
    path: '',
    agent: session.agent,
    model: JSON.stringify(session.model),
    cost: total(({ cost }) => cost),
    tokens_input: total(({ tokens }) => tokens.input),
    tokens_output: total(({ tokens }) => tokens.output),
    tokens_reasoning: total(({ tokens }) => tokens.reasoning),
    tokens_cache_read: total(({ tokens }) => tokens.cache.read),
    tokens_cache_write: total(({ tokens }) => tokens.cache.write),
    time_created: session.time,
    time_updated: updated,
    time_archived: session.archived ? updated : null,
  }
}
