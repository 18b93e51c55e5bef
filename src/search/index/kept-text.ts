// A phrase has its trigrams in many messages that do not contain it, above all in long ones. With their text at hand
// those are ruled out without parsing them, so the index keeps as much of it as there is room for.
import type { Database } from '../../store/driver.ts'
import type { Store } from '../../store/store.ts'
import { number } from '../../support/narrow.ts'
import { isBuilt } from './file.ts'

/** Of the store's size. */
const LARGEST_SHARE = 0.09
const SMALL_INDEX = 1024 * 1024
const LONG_TEXT = 4000

const sizeOf = (db: Database): number => number(db.value('PRAGMA page_count')) * number(db.value('PRAGMA page_size'))
const rowsIn = (db: Database, table: string): number => number(db.value(`SELECT count(*) FROM ${table}`))

/** The length from which texts are kept at present. */
export function shortestKept(store: Store, index: Database): number {
  const roomUsed = sizeOf(index) / Math.max(SMALL_INDEX, LARGEST_SHARE * sizeOf(store.db))
  if (roomUsed >= 1) return Infinity
  // Searches read the newest messages most, so those may take half the room whatever is still to come.
  if (roomUsed < 0.5 || isBuilt(index)) return 0
  // Each session has a row for its title too.
  const indexed = rowsIn(index, 'indexed_message') - rowsIn(index, 'indexed_session')
  const covered = indexed / rowsIn(store.db, store.dialect.messageTable)
  return roomUsed < covered ? 0 : LONG_TEXT
}
