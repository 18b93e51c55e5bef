import { join } from 'node:path'
import { countSessions } from '../../opencode/sessions/lookup.ts'
import { type SessionVersion, sessionVersions } from '../../opencode/sessions/versions.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { tryLock } from '../../sqlite/lock.ts'
import { Background } from '../../support/background.ts'
import { number } from '../../support/narrow.ts'
import { cacheDir } from '../../support/paths.ts'
import { databaseSize } from '../../support/private-files.ts'
import { sleep, type Task, UNWATCHED } from '../../support/task.ts'
import { indexPath, isBuilt, mergeSegments, OutdatedIndex, shrinkFile, TITLE_ROLE, withIndex } from './file.ts'
import { trimKeptText } from './kept-text.ts'
import { catchUp, indexBacklog, isClear, markBuilt, type Pending, savedMark, workOff } from './update.ts'
import type { WriteOptions } from './writer.ts'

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

/** In messages. The first batches are small, so that the newest sessions can be found at once. */
const FIRST_BATCH = 500
const LARGEST_BATCH = 6000
/** How long one transaction keeps other writers out of the index. */
const HOLD_MS = 1000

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
    const total = countSessions(store)
    task.progress('Indexing sessions', total - unindexed, total)
    await sleep(500)
  }
}

async function fill(store: Store, index: Database, reread: boolean, task: Task): Promise<void> {
  if (reread && index.value('PRAGMA quick_check(1)') !== 'ok') throw new OutdatedIndex()
  index.exec('PRAGMA cache_size = -16000')
  const { stale, gone } = indexBacklog(store, index)
  const sessions = reread ? sessionVersions(store).sort((a, b) => b.updated - a.updated) : stale
  const wasBuilt = isBuilt(index)

  const reader = new Background<typeof import('./extract.ts')>(new URL('./extract.ts', import.meta.url), {
    maxYoungGenerationSizeMb: 16,
  })
  try {
    const batches = growingBatches(sessions)
    // Whatever the reader fails at, the writer meets again and reports.
    const read = (batch: SessionVersion[] | undefined): Promise<WriteOptions['readAhead']> | undefined =>
      batch && reader.run('extractSessions', { store: store.path, sessions: batch }).catch(() => undefined)
    // The writer reads the first batch itself while the reader starts, and from then on the reader stays two ahead.
    const readings = [undefined, read(batches[1])]
    let handed = 0
    for (const [position, batch] of batches.entries()) {
      readings.push(read(batches[position + 2]))
      const readAhead = await readings.shift()
      const pending: Pending = { stale: [...batch], gone }
      handed += batch.length
      while (!isClear(pending)) {
        task.progress('Indexing sessions', handed - pending.stale.length, sessions.length)
        workOff(store, index, pending, HOLD_MS, { reread, readAhead })
        await sleep(1)
      }
    }
  } finally {
    reader.stop()
  }
  markBuilt(index)
  catchUp(store, index)
  if (wasBuilt && !reread) return
  mergeSegments(index)
  trimKeptText(store, index)
  shrinkFile(index)
}

/** There is always one, even if it is empty. */
function growingBatches(sessions: SessionVersion[]): SessionVersion[][] {
  const batches: SessionVersion[][] = [[]]
  let room = FIRST_BATCH
  for (const session of sessions) {
    if (room <= 0) {
      room = Math.min(FIRST_BATCH * 2 ** batches.length, LARGEST_BATCH)
      batches.push([])
    }
    batches.at(-1)?.push(session)
    room -= session.rows + 1
  }
  return batches
}

export function describeIndex(store: Store, index: Database): IndexState {
  const path = indexPath(store.path)
  return {
    path,
    bytes: databaseSize(path),
    sessions: number(index.value('SELECT count(*) FROM indexed_session')),
    messages: number(index.value('SELECT count(*) FROM indexed_message WHERE role != ?', TITLE_ROLE)),
    unindexed: indexBacklog(store, index, savedMark(index)).stale.length,
  }
}
