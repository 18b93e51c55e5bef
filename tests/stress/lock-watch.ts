// Watches who holds a store's write lock, through /proc/locks, so that it takes no lock itself.
import { once } from 'node:events'
import { readFileSync, statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads'

/** In WAL mode a writer locks this byte of the -shm file. */
const WRITE_LOCK_BYTE = 120

/** The longest holds in milliseconds. Two holds with no sample between them count as one. */
export interface Holds {
  /** By the host's process, where the tools run too. */
  host: number
  others: number
}

/** Starts watching, and gives the function that ends it. */
export function watchWriteLock(store: string, hostPid: number): () => Promise<Holds> {
  const watcher = new Worker(import.meta.filename, { workerData: { inode: statSync(`${store}-shm`).ino, hostPid } })
  return async () => {
    watcher.postMessage('report')
    const [holds] = await once(watcher, 'message')
    await watcher.terminate()
    return holds
  }
}

function holder(inode) {
  const locks = readFileSync('/proc/locks', 'utf8').matchAll(/WRITE (\d+) \w+:\w+:(\d+) (\d+) (\d+)/g)
  for (const [pid, file, first, last] of locks.map((lock) => lock.slice(1).map(Number))) {
    if (file === inode && first <= WRITE_LOCK_BYTE && WRITE_LOCK_BYTE <= last) return pid
  }
}

if (!isMainThread) {
  const longest: Holds = { host: 0, others: 0 }
  parentPort!.on('message', () => parentPort!.postMessage(longest))
  let held = { pid: holder(workerData.inode), since: performance.now() }
  for (;;) {
    await sleep(2)
    const pid = holder(workerData.inode)
    const now = performance.now()
    const whose = held.pid === workerData.hostPid ? 'host' : 'others'
    if (held.pid) longest[whose] = Math.max(longest[whose], Math.round(now - held.since))
    if (pid !== held.pid) held = { pid, since: now }
  }
}
