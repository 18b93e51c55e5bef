// A phrase has its trigrams in many messages that do not contain it, above all in long ones. With their text at hand
// those are ruled out without parsing them, so the index keeps as much of it as there is room for.

import { messageRowCount } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { number } from '../../support/narrow.ts'
import { databaseSize } from '../../support/private-files.ts'
import { isBuilt, TEXT_TABLES } from './file.ts'

/** Of the store's size. */
const LARGEST_SHARE = 0.09
const SMALL_INDEX = 1024 * 1024
const LONG_TEXT = 4000

const sizeOf = (db: Database): number => number(db.value('PRAGMA page_count')) * number(db.value('PRAGMA page_size'))
const rowsIn = (db: Database, table: string): number => number(db.value(`SELECT count(*) FROM ${table}`))

/** The length from which texts are kept at present. */
export function shortestKept(store: Store, index: Database): number {
  const roomUsed = sizeOf(index) / Math.max(SMALL_INDEX, LARGEST_SHARE * databaseSize(store.path))
  if (roomUsed >= 1) return Infinity
  // Searches read the newest messages most, so those may take half the room whatever is still to come.
  if (roomUsed < 0.5 || isBuilt(index)) return 0
  // Each session has a row for its title too.
  const indexed = rowsIn(index, 'indexed_message') - rowsIn(index, 'cached_session')
  const covered = indexed / messageRowCount(store)
  return roomUsed < covered ? 0 : LONG_TEXT
}

/** What the finished index may take. A build keeps text before it knows how large the rest will be. */
const FINAL_SHARE = 0.098

/** Drops kept text, the short and old first, where that brings the index within its share of the store. */
export function trimKeptText(store: Store, index: Database): void {
  const used = sizeOf(index) - number(index.value('PRAGMA freelist_count')) * number(index.value('PRAGMA page_size'))
  const excess = used - Math.max(SMALL_INDEX, FINAL_SHARE * databaseSize(store.path))
  if (excess <= 0) return
  const tables = [TEXT_TABLES.conversation, TEXT_TABLES['tool input']].map((table) => `${table}_kept`)
  const sizes = tables.map((table) => number(index.value(`SELECT total(octet_length(text)) FROM ${table}`)))
  const share = excess / sizes.reduce((sum, size) => sum + size, 0)
  if (share > 1) return
  for (const [position, table] of tables.entries()) {
    const upTo = `sum(octet_length(text)) OVER (ORDER BY octet_length(text) >= ${LONG_TEXT}, id DESC)`
    const doomed = `SELECT id FROM (SELECT id, ${upTo} AS bytes FROM ${table}) WHERE bytes <= ?`
    index.run(`DELETE FROM ${table} WHERE id IN (${doomed})`, share * (sizes[position] ?? 0))
  }
}
