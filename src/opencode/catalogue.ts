// How a store's schema differs from those of OpenCode 2.2 and 1.19, on which the readers were built.
import type { Generation } from '../model/session.ts'
import type { Store } from './store.ts'

const words = (list: string): string[] => list.trim().split(/\s+/)

const SESSION = `id project_id workspace_id parent_id slug directory path title version share_url summary_additions
  summary_deletions summary_files summary_diffs metadata cost tokens_input tokens_output tokens_reasoning tokens_cache_read
  tokens_cache_write revert permission agent model time_created time_updated time_compacting time_archived`
const ROW = 'session_id time_created time_updated data'

/** The tables whose columns we interpret. */
const READ: Record<Generation, Record<string, string>> = {
  v1: {
    session: SESSION,
    message: `id ${ROW}`,
    part: `id message_id ${ROW}`,
    todo: 'session_id content status priority position time_created time_updated',
    event_sequence: 'aggregate_id seq owner_id',
  },
  v2: {
    session_v2: `${SESSION} fork_session_id fork_boundary time_busy time_idle time_viewed idle_outcome time_suspended resume_attempts`,
    session_message: `id type seq ${ROW}`,
    session_part: `message_id ordinal type call_id ${ROW}`,
    blob: 'hash mime bytes width height data time_created',
    blob_ref: 'session_id message_id hash seq',
    event_sequence: 'aggregate_id seq owner_id',
  },
}

export const CREDENTIAL_TABLES = words('credential account control_account account_state session_share')

const OTHER_TABLES = words(`__drizzle_migrations data_migration event instruction_blob instruction_entry
  instruction_state job kv migration permission project project_directory schedule session_context_epoch session_inbox
  session_input session_pending workspace worktree`)

export const HOST_TABLES = [...Object.keys(READ.v1), ...Object.keys(READ.v2), ...CREDENTIAL_TABLES, ...OTHER_TABLES]

export interface Drift {
  /** Tables and `table.column`s from a later OpenCode. Changes carry them along. */
  added: string[]
  /** Those that an earlier OpenCode lacks. They read as empty. */
  missing: string[]
}

export function schemaDrift({ schema, generation }: Store): Drift {
  const drift: Drift = { added: schema.tables.filter((table) => !HOST_TABLES.includes(table)), missing: [] }
  for (const [table, list] of Object.entries(READ[generation])) {
    if (!schema.has(table)) {
      drift.missing.push(table)
      continue
    }
    const [expected, present] = [new Set(words(list)), new Set(schema.columnNames(table))]
    for (const column of present.difference(expected)) drift.added.push(`${table}.${column}`)
    for (const column of expected.difference(present)) drift.missing.push(`${table}.${column}`)
  }
  return drift
}
