// What the two writers take and give.

import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Generation } from '../model/session.ts'
import { describeFormat } from '../opencode/describe.ts'
import { countMessages } from '../opencode/messages/conversation.ts'
import type { Store } from '../opencode/store.ts'
import { tryLock } from '../sqlite/lock.ts'
import { formerPaths } from '../state/folder.ts'
import { digest } from '../state/written-files.ts'
import { absolutePath, stateRoot } from '../support/paths.ts'
import type { Task } from '../support/task.ts'
import { downloadFolder } from './downloads.ts'
import { OwnFiles, type Wanted } from './own-files.ts'

export interface SaveRequest {
  store: string
  /** The folder to write to; the download folder by default. */
  out?: string
  /** `v1` reads the old tables of a migrated store. */
  generation?: Generation
  /** Leaves out secrets, and shortens the home folder's path. */
  mask?: boolean
}

export interface SavedFile {
  id: string
  path: string
  /** It was up to date, and so was not written again. */
  unchanged: boolean
}

export interface Saved {
  /** One sentence. */
  summary: string
  /** What to show the user: the file, or the folder where several sessions were saved. */
  open: string
  folder: string
  /** Exports are in the order in which to import them. */
  files: SavedFile[]
  /** How many the sessions that were written hold, unmasked. */
  secrets: number
  notes: string[]
}

/** Runs that write to one folder take turns, so that each sees the files of the one before. */
export async function withOwnFiles<Result>(
  out: string | undefined,
  task: Task,
  work: (files: OwnFiles) => Promise<Result>,
): Promise<Result> {
  const files = new OwnFiles(out === undefined ? downloadFolder() : absolutePath(out))
  let release: (() => void) | undefined
  try {
    const lock = join(stateRoot(), 'folder-locks', digest(files.folder))
    for (release = tryLock(lock); !release; release = tryLock(lock)) {
      task.progress('Waiting for another export or transcript to finish', 0, 0)
      await sleep(10 + Math.random() * 40)
    }
    return await work(files)
  } finally {
    release?.()
    files.close()
  }
}

const earlierPaths = new WeakMap<Store, string[]>()

/** The same id in another store, or in the other tables of this one, may be another conversation. */
export function ownerOf(store: Store, id: string, kind: string): Pick<Wanted, 'owner' | 'formerOwners'> {
  const former = earlierPaths.get(store) ?? formerPaths(store.path, store.name)
  earlierPaths.set(store, former)
  const ownerAt = (path: string): string => [kind, path, describeFormat(store).generation, id].join('\n')
  return { owner: ownerAt(store.path), formerOwners: former.map(ownerAt) }
}

/** Returns a function that reports more of these sessions' messages as done. */
export function messageProgress(store: Store, ids: string[], label: string, task: Task): (count?: number) => void {
  const total = countMessages(store, ids)
  let done = 0
  return (count = 1) => {
    done = Math.min(total, done + count)
    task.progress(label, done, total)
  }
}

const NOTE_LIMIT = 10

/** Every problem is marked in its file as well, so a long list of them can be cut. */
export function problemNotes(problems: string[]): string[] {
  if (problems.length <= NOTE_LIMIT) return problems
  return [...problems.slice(0, NOTE_LIMIT), `${problems.length - NOTE_LIMIT} more are marked where they occur.`]
}
