import type { Statuses } from '../../src/model/status.ts'
import { readStatuses } from '../../src/opencode/status/read.ts'
import { StatusWatch } from '../../src/opencode/status/watch.ts'
import { resolveStore, withStore } from '../../src/opencode/store.ts'
import { isSnapshot } from '../../src/state/snapshots.ts'
import type { Task } from '../../src/support/task.ts'

/** Nothing runs in a snapshot, whatever it was taken in the middle of. */
const isLive = (db: string): boolean => !isSnapshot(resolveStore(db))

/** The list waits for these. What a slower host has to say comes from the watch. */
const AT_ONCE = { patience: 60 }

export async function statuses({ db }: { db: string }): Promise<Statuses> {
  return isLive(db) ? (await withStore(db, (store) => readStatuses(store, AT_ONCE))).statuses : new Map()
}

let endWatch: (() => Promise<void>) | undefined

/** Emits the statuses whenever they change, until it is called again. Without a store it only ends the last call. */
export async function followStatuses({ db }: { db?: string }, task: Task): Promise<void> {
  const ending = endWatch?.()
  if (db === undefined || !isLive(db)) return ending
  const ended = Promise.withResolvers<void>()
  let last: string | undefined
  const watch = new StatusWatch(db, {
    onReading(reading) {
      const now = JSON.stringify([...reading.statuses])
      if (now !== last) task.emit(reading.statuses)
      last = now
    },
    // Reading the list reports what is wrong with the store.
    onError() {},
  })
  endWatch = () => watch.stop().then(ended.resolve)
  return ended.promise
}
