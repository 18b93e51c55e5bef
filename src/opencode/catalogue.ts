// Every table of OpenCode 2.2 and 1.19, on which the readers were built, and how a store's schema differs from them.

import type { Generation } from '../model/session.ts'
import { internals } from './internals.ts'
import type { Store } from './store.ts'

export interface HostTable {
  /** The one generation that uses it, if only one does. */
  generation?: Generation
  /** The column that names the session which a row belongs to. */
  session?: string
  /** No foreign key leads from that column straight to the session. */
  unlinked?: true
  /** `shared` rows are those that sessions point at and share with others. */
  kind?: 'sessions' | 'shared' | 'events' | 'queue' | 'credentials'
}

const session = 'session_id'

export const CATALOGUE: Record<string, HostTable> = {
  session: { generation: 'v1', session: 'id', kind: 'sessions' },
  session_v2: { generation: 'v2', session: 'id', kind: 'sessions' },
  event_sequence: { session: 'aggregate_id', unlinked: true, kind: 'events' },
  event: { session: 'aggregate_id', unlinked: true, kind: 'events' },
  job: { generation: 'v2', session, unlinked: true },

  message: { generation: 'v1', session },
  part: { generation: 'v1', session, unlinked: true },
  todo: { generation: 'v1', session },
  session_share: { generation: 'v1', session, kind: 'credentials' },
  session_input: { generation: 'v1', session, kind: 'queue' },
  session_context_epoch: { generation: 'v1', session },

  session_message: { generation: 'v2', session },
  session_part: { generation: 'v2', session },
  session_inbox: { generation: 'v2', session, kind: 'queue' },
  session_pending: { generation: 'v2', session, kind: 'queue' },
  blob_ref: { generation: 'v2', session },
  instruction_entry: { generation: 'v2', session },
  instruction_state: { generation: 'v2', session },
  instruction_blob: { generation: 'v2' },
  schedule: { generation: 'v2' },
  blob: { generation: 'v2', kind: 'shared' },

  project: { kind: 'shared' },
  credential: { kind: 'credentials' },
  account: { kind: 'credentials' },
  control_account: { kind: 'credentials' },
  account_state: { kind: 'credentials' },
  __drizzle_migrations: {},
  data_migration: {},
  kv: {},
  migration: {},
  permission: {},
  project_directory: {},
  workspace: {},
  worktree: {},
}

export const HOST_TABLES = Object.keys(CATALOGUE)

export const tablesOfKind = (kind: HostTable['kind']): string[] =>
  HOST_TABLES.filter((table) => CATALOGUE[table]?.kind === kind)

export const CREDENTIAL_TABLES = tablesOfKind('credentials')

export const SESSION_COLUMNS = `id project_id workspace_id parent_id slug directory path title version share_url
  summary_additions summary_deletions summary_files summary_diffs metadata cost tokens_input tokens_output tokens_reasoning
  tokens_cache_read tokens_cache_write revert permission agent model time_created time_updated time_compacting time_archived`
export const ROW_COLUMNS = 'session_id time_created time_updated data'

export interface Drift {
  /** Tables and `table.column`s from a later OpenCode. Changes carry them along. */
  added: string[]
  /** Those that an earlier OpenCode lacks. They read as empty. */
  missing: string[]
}

export function schemaDrift(store: Store): Drift {
  const { schema, adapter } = internals(store)
  const drift: Drift = { added: schema.tables.filter((table) => !HOST_TABLES.includes(table)), missing: [] }
  for (const [table, list] of Object.entries(adapter.tables.columns)) {
    if (!schema.has(table)) {
      drift.missing.push(table)
      continue
    }
    const [expected, present] = [new Set(list.split(/\s+/)), new Set(schema.columnNames(table))]
    for (const column of present.difference(expected)) drift.added.push(`${table}.${column}`)
    for (const column of expected.difference(present)) drift.missing.push(`${table}.${column}`)
  }
  return drift
}
