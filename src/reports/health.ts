import { type Drift, schemaDrift } from '../opencode/catalogue.ts'
import {
  describeFormat,
  formatLabel,
  journalMode,
  migrationHead,
  rowCounts,
  type StoreFormat,
} from '../opencode/describe.ts'
import { type Store, withStore } from '../opencode/store.ts'
import { describeIndex, type IndexState } from '../search/index/build.ts'
import { indexPath } from '../search/index/schema.ts'
import { Database, sqliteVersion } from '../sqlite/database.ts'
import { readRecord } from '../state/backup/record.ts'
import { describeError } from '../support/errors.ts'
import { formatBytes, formatCount, plural, relativeTime } from '../support/format.ts'
import { withTilde } from '../support/paths.ts'
import { fileSize } from '../support/private-files.ts'
import { document, facts, numeric, section, table } from './document/blocks.ts'
import type { ReportDocument } from './document/document.ts'

export interface Health extends StoreFormat {
  path: string
  bytes: number
  /** The last of the host's schema migrations. */
  migrationHead: string | null
  rows: Record<string, number>
  drift: Drift
  sqlite: { version: string; runtime: string; journalMode: string; features: Record<string, boolean> }
  /** Null before the first search, and a sentence if it cannot be opened. */
  index: IndexState | string | null
  /** `time` is when a backup to the folder last ran to its end. */
  backups: { folder: string; time: number | null }[]
}

const FEATURE_PROBES = {
  FTS5: `CREATE VIRTUAL TABLE words USING fts5(text, content = '', contentless_delete = 1)`,
  JSON: `SELECT '{}' ->> 'key'`,
}

function sqliteFeatures(): Record<string, boolean> {
  const db = new Database(':memory:', 'write')
  const works = (sql: string): boolean => {
    try {
      db.exec(sql)
      return true
    } catch {
      return false
    }
  }
  const features = Object.fromEntries(Object.entries(FEATURE_PROBES).map(([name, sql]) => [name, works(sql)]))
  db.close()
  return features
}

async function indexState(store: Store): Promise<Health['index']> {
  if (fileSize(indexPath(store.path)) === 0) return null
  return describeIndex(store).catch(describeError)
}

export function healthReport(request: { store: string }): Promise<Health> {
  return withStore(request.store, async (store) => {
    return {
      path: store.path,
      bytes: fileSize(store.path),
      ...describeFormat(store),
      migrationHead: migrationHead(store),
      rows: rowCounts(store),
      drift: schemaDrift(store),
      sqlite: {
        version: sqliteVersion(),
        runtime: process.versions.bun ? `Bun ${process.versions.bun}` : `Node ${process.versions.node}`,
        journalMode: journalMode(store),
        features: sqliteFeatures(),
      },
      index: await indexState(store),
      backups: Object.entries(readRecord(store.name).folders).map(([folder, time]) => ({ folder, time: time || null })),
    }
  })
}

function indexFacts(index: Health['index']): Record<string, string> {
  if (index === null) return { State: 'not built yet; the first search builds it' }
  if (typeof index === 'string') return { State: index }
  return {
    State:
      index.unindexed === 0
        ? 'current'
        : `${plural(index.unindexed, 'session')} new or changed; the next search catches up`,
    File: withTilde(index.path),
    Size: formatBytes(index.bytes),
    Covers: `${plural(index.messages, 'message')} of ${plural(index.sessions, 'session')}`,
  }
}

function backupFacts(backups: Health['backups']): Record<string, string> {
  if (backups.length === 0) return { 'Last backup': 'never; opencode-session backup --to DIR makes one' }
  const when = (time: number | null): string => (time === null ? 'none has finished' : `last ran ${relativeTime(time)}`)
  return Object.fromEntries(backups.map(({ folder, time }) => [withTilde(folder), when(time)]))
}

/** Without `amounts`, it holds nothing that depends on the sessions in the store. `checked` says that a deep check goes with it. */
export function healthDocument(health: Health, { amounts = true, checked = false } = {}): ReportDocument {
  const { path, bytes, migrationHead, rows, drift, sqlite, index } = health
  const features = Object.entries(sqlite.features).map(([name, works]) => [name, works ? 'yes' : 'no'])
  const counts = Object.entries(rows).map(([name, count]) => [name, formatCount(count)])
  return document('Health', [
    section('Store', [
      facts({
        Path: withTilde(path),
        Size: amounts ? formatBytes(bytes) : null,
        Generation: formatLabel(health),
        'Migration head': migrationHead,
        'Pages and messages': checked ? 'all read' : 'not checked; opencode-session doctor --deep reads them all',
      }),
    ]),
    ...(amounts ? [section('Rows', [table(['Table', ...numeric('Rows')], counts)])] : []),
    section('Schema drift', [
      facts({ 'New to us': drift.added.join(', ') || 'none', Missing: drift.missing.join(', ') || 'none' }),
    ]),
    section('SQLite', [
      facts({
        Version: sqlite.version,
        Runtime: sqlite.runtime,
        'Journal mode': sqlite.journalMode,
        ...Object.fromEntries(features),
      }),
    ]),
    ...(amounts
      ? [section('Search index', [facts(indexFacts(index))]), section('Backups', [facts(backupFacts(health.backups))])]
      : []),
  ])
}
