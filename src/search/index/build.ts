import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { shrinkFile, UnusableCache, withCache } from '../../cache/cache.ts'
import { catchUp, changesSince } from '../../cache/catch-up.ts'
import { countSessions } from '../../opencode/sessions/lookup.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { tryLock } from '../../sqlite/lock.ts'
import { number } from '../../support/narrow.ts'
import { cacheDir } from '../../support/paths.ts'
import { databaseSize } from '../../support/private-files.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { indexPath } from './schema.ts'
import { isBuilt } from './vocabulary.ts'
import { compact, markBuilt, SEARCH_INDEX } from './writer.ts'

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

/** Indexes everything, newest sessions first. Each batch is committed, so a killed build resumes where it was. */
export function buildIndex({ store: path, reread = false }: BuildRequest, task: Task = UNWATCHED): Promise<IndexState> {
  return withStore(path, async (store) => {
    const release = await takeTurn(store, task)
    try {
      await withCache(store, SEARCH_INDEX, (index) => fill(store, index, reread, task))
    } finally {
      release()
    }
    return describeIndex(store)
  })
}

async function takeTurn(store: Store, task: Task): Promise<() => void> {
  for (;;) {
    const release = tryLock(join(cacheDir(store.path), 'search.lock'))
    if (release) return release
    const { unindexed } = await describeIndex(store)
    const total = countSessions(store)
    task.progress('Indexing sessions', total - unindexed, total)
    await sleep(500)
  }
}

async function fill(store: Store, index: Database, reread: boolean, task: Task): Promise<void> {
  if (reread && index.value('PRAGMA quick_check(1)') !== 'ok') throw new UnusableCache()
  index.exec('PRAGMA cache_size = -16000')
  await catchUp(store, index, SEARCH_INDEX, { task, reread })
  if (isBuilt(index) && !reread) return
  if (isBuilt(index)) compact(index)
  else markBuilt(index)
  shrinkFile(index)
}

export function describeIndex(store: Store): Promise<IndexState> {
  const path = indexPath(store.path)
  return withCache(store, SEARCH_INDEX, (index) => ({
    path,
    bytes: databaseSize(path),
    sessions: number(index.value('SELECT count(*) FROM cached_session')),
    messages: number(index.value('SELECT total(messages) FROM indexed_session')),
    unindexed: changesSince(store, index).changed.length,
  }))
}
