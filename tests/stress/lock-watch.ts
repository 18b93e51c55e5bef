// Watches who holds a store's write lock, through /proc/locks, so that it takes no lock itself.
import { once } from 'node:events'
import { readFileSync, statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads'
import { undoPath } from '../../src/support/paths.ts'

/** In WAL mode a writer locks this byte of the -shm file. */
const WRITE_LOCK_BYTE = 120

/** The longest holds in milliseconds, from the first sample to the last. Two with no sample between them count as one. */
export interface Holds {
  /** By the CLI or the window. */
  programs: number
  tools: number
  host: number
}

/** Starts watching, and gives the function that ends it. */
export function watchWriteLock(store: string, hostPid: number): () => Promise<Holds> {
  const watcher = new Worker(import.meta.filename, { workerData: { store, undo: undoPath(store), hostPid } })
  return async () => {
    watcher.postMessage('report')
    const [holds] = await once(watcher, 'message')
    await watcher.terminate()
    return holds
  }
}

function writerOf(database: string, locks: string): number | undefined {
  const inode = statSync(`${database}-shm`, { throwIfNoEntry: false })?.ino
  for (const lock of locks.matchAll(/WRITE (\d+) \w+:\w+:(\d+) (\d+) (\d+)/g)) {
    const [pid, file, first, last] = lock.slice(1).map(Number)
    if (file === inode && first <= WRITE_LOCK_BYTE && WRITE_LOCK_BYTE <= last) return pid
  }
}

/** The tools run in the host's process. Our transactions lock the undo file too, which tells them from the host's. */
function holder({ store, undo, hostPid }): { pid: number; whose: keyof Holds } | undefined {
  const locks = readFileSync('/proc/locks', 'utf8')
  const pid = writerOf(store, locks)
  if (pid === undefined) return undefined
  if (pid !== hostPid) return { pid, whose: 'programs' }
  return { pid, whose: writerOf(undo, locks) === pid ? 'tools' : 'host' }
}

if (!isMainThread) {
  const longest: Holds = { programs: 0, tools: 0, host: 0 }
  parentPort!.on('message', () => parentPort!.postMessage(longest))
  let before: ReturnType<typeof holder>
  for (let since = 0; ; await sleep(1)) {
    const held = holder(workerData)
    const now = performance.now()
    if (held?.pid !== before?.pid || held?.whose !== before?.whose) since = now
    // A hold that one sample saw counts as 1 ms, so that 0 means none.
    if (held) longest[held.whose] = Math.max(longest[held.whose], Math.floor(now - since) + 1)
    before = held
  }
}
