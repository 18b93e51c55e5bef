// Turns the files and folders that an import names into sources.
import { join } from 'node:path'
import { readExportFile } from '../../opencode/import/export-file.ts'
import { Ids } from '../../opencode/import/ids.ts'
import { openJsonHistory } from '../../opencode/import/open.ts'
import { holdsJsonHistory } from '../../opencode/import/storage.ts'
import { ScratchStore } from '../../opencode/rows/scratch.ts'
import { sessionIds } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import { writerPaths } from '../../state/backup/catalogue.ts'
import { fs } from '../../support/builtins.ts'
import { Cancelled, describeError, isSqliteFault } from '../../support/errors.ts'
import { absolutePath, isFolder, realPath } from '../../support/paths.ts'
import type { Task } from '../../support/task.ts'

export interface BadFile {
  path: string
  /** It completes "FILE was not imported: …". */
  problem: string
}

/** Holds at most one version of each session. */
export interface Shelf {
  store: Store
  /** The file that each session was read from. */
  files: Map<string, string>
}

export interface ReadFiles {
  shelves: Shelf[]
  badFiles: BadFile[]
  /** Those in which some ids were placeholders, repeated or another session's. */
  renumbered: string[]
}

interface ScratchShelf extends Shelf {
  scratch: ScratchStore
}

/** The exports and folders of JSON history in or under `path`. Hidden files, and links to folders, are passed over. */
function* inputsAt(path: string): Generator<string> {
  if (!isFolder(path) || holdsJsonHistory(path)) return yield path
  for (const entry of fs.readdirSync(path, { withFileTypes: true })) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue
    if (entry.isDirectory()) yield* inputsAt(join(path, entry.name))
    else if (/\.jsonl?$/i.test(entry.name)) yield join(path, entry.name)
  }
}

/** Reads one file at a time, and closes all that it opened once `work` is over. */
export async function withFiles<Result>(
  target: Store,
  paths: readonly string[],
  task: Task,
  work: (read: ReadFiles) => Promise<Result>,
): Promise<Result> {
  const read: ReadFiles = { shelves: [], badFiles: [], renumbered: [] }
  const scratches: ScratchShelf[] = []
  const attempt = (path: string, step: () => void): void => {
    try {
      step()
    } catch (error) {
      if (error instanceof Cancelled || isSqliteFault(error, 'full', 'io', 'corrupt', 'busy')) throw error
      read.badFiles.push({ path, problem: describeError(error, path).replace(/\.$/, '') })
    }
  }

  const readFile = (path: string): void => {
    const { generation, sessionId, rows } = readExportFile(path)
    let shelf = scratches.find(({ scratch, files }) => scratch.generation === generation && !files.has(sessionId))
    if (!shelf) {
      const scratch = new ScratchStore(generation, path)
      shelf = { scratch, store: scratch.asStore(), files: new Map() }
      scratches.push(shelf)
      read.shelves.push(shelf)
    }
    const { reader } = shelf.store
    const ids = new Ids(sessionId, (id) => (target.reader.locate(id) ?? reader.locate(id))?.sessionId)
    shelf.scratch.write(rows(ids))
    shelf.files.set(sessionId, path)
    if (ids.replaced > 0) read.renumbered.push(path)
  }
  const readHistory = (path: string): void => {
    const store = openJsonHistory(path)
    read.shelves.push({ store, files: new Map(sessionIds(store).map((id) => [id, path])) })
  }

  try {
    const inputs = new Map<string, { path: string; bytes: number }>()
    for (const named of paths.map((path) => absolutePath(path))) {
      attempt(named, () => {
        const found = [...inputsAt(named)]
        if (found.length === 0) {
          const isBackup = writerPaths(named).length > 0
          const problem = isBackup
            ? 'it is a backup; recover --all --from takes sessions from one'
            : 'there is no .json file in it'
          read.badFiles.push({ path: named, problem })
        }
        for (const path of found)
          inputs.set(realPath(path) ?? path, { path, bytes: realPath(path) ? fs.statSync(path).size : 0 })
      })
    }
    // Of several exports of one session the largest is most likely the latest, and the first one keeps the id.
    const ordered = [...inputs.values()].sort((a, b) => b.bytes - a.bytes || a.path.localeCompare(b.path))
    for (const [index, { path }] of ordered.entries()) {
      task.progress('Reading files', index, ordered.length)
      attempt(path, () => (holdsJsonHistory(path) ? readHistory(path) : readFile(path)))
    }
    // A store sees only the tables that there were when it was made.
    for (const shelf of scratches) shelf.store = shelf.scratch.asStore()
    return await work(read)
  } finally {
    for (const { store } of read.shelves) store.close()
  }
}
