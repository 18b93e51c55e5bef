import { join } from 'node:path'
import { tryLock } from '../../changes/lock.ts'
import type { Database } from '../../store/driver.ts'
import { type Store, withStore } from '../../store/store.ts'
import { number } from '../../support/narrow.ts'
import { cacheDir } from '../../support/paths.ts'
import { fileSize } from '../../support/private-files.ts'
import { sleep, type Task, UNWATCHED } from '../../support/task.ts'
import { readBacklog } from './backlog.ts'
import { indexPath, OutdatedIndex, TEXT_TABLES, withIndex } from './file.ts'
import { workOff } from './update.ts'

export interface BuildRequest {
  store: string
  /** Reads every message again and checks the file, which catches edits by other programs and hidden damage. */
  reread?: boolean
}

export interface IndexState {
  path: string
  bytes: number
  sessions: number
  messages: number
  /** Sessions that are new or changed since they were indexed. */
  unindexed: number
}

/** The first batches are short, so that the newest sessions can be found at once. */
const FIRST_BATCH_MS = 50
const LONGEST_BATCH_MS = 800

/** Indexes everything, newest sessions first. Each batch is committed, so a killed build resumes where it was. */
export function buildIndex({ store: path, reread = false }: BuildRequest, task: Task = UNWATCHED): Promise<IndexState> {
  return withStore(path, async (store) => {
    const release = await takeTurn(store, task)
    try {
      await withIndex(store, (index) => fill(store, index, reread, task))
    } finally {
      release()
    }
    return withIndex(store, (index) => describeIndex(store, index))
  })
}

async function takeTurn(store: Store, task: Task): Promise<() => void> {
  for (;;) {
    const release = tryLock(join(cacheDir(store.path), 'search.lock'))
    if (release) return release
    const { unindexed } = await withIndex(store, (index) => describeIndex(store, index))
    const total = number(store.db.value(`SELECT count(*) FROM ${store.dialect.sessionTable}`))
    task.progress('Indexing sessions', total - unindexed, total)
    await sleep(500)
  }
}

async function fill(store: Store, index: Database, reread: boolean, task: Task): Promise<void> {
  if (reread && index.value('PRAGMA quick_check(1)') !== 'ok') throw new OutdatedIndex()
  const backlog = readBacklog(store, index, reread)
  const total = backlog.stale.length
  const wasBuilt = index.value('SELECT built FROM index_state') === 1

  for (
    let batch = FIRST_BATCH_MS;
    backlog.stale.length + backlog.gone.length > 0;
    batch = Math.min(2 * batch, LONGEST_BATCH_MS)
  ) {
    task.progress('Indexing sessions', total - backlog.stale.length, total)
    workOff(store, index, backlog, batch, reread)
    // Lets a waiting writer in.
    await sleep(2)
  }
  if (!wasBuilt || reread) compact(index)
}

/** Merges each trigram table into one segment, which also drops every trace of removed messages. */
export function compact(index: Database): void {
  for (const table of Object.values(TEXT_TABLES)) index.exec(`INSERT INTO ${table} (${table}) VALUES ('optimize')`)
  index.all('PRAGMA incremental_vacuum')
  index.exec('PRAGMA wal_checkpoint(TRUNCATE)')
}

export function describeIndex(store: Store, index: Database): IndexState {
  const path = indexPath(store.path)
  return {
    path,
    bytes: fileSize(path) + fileSize(`${path}-wal`),
    sessions: number(index.value('SELECT count(*) FROM indexed_session')),
    messages: number(index.value('SELECT count(*) FROM indexed_message')),
    unindexed: readBacklog(store, index).stale.length,
  }
}
