// What may still hold a text after it has been redacted, because it is the user's or another store's.

import { type Holder, holderNotes } from '../../changes/trash/erase.ts'
import { openCopies } from '../../changes/trash/traces.ts'
import { fileSnapshotDir, sharedHostFiles } from '../../opencode/files.ts'
import { type Redaction, Redactions } from '../../opencode/redaction/redactor.ts'
import type { Store } from '../../opencode/store.ts'
import { findHolding } from '../../secrets/holding-rows.ts'
import { readRecord } from '../../state/backup/record.ts'
import { undoRowsHolding } from '../../state/redactions.ts'
import { readUndoFile } from '../../state/undo-file.ts'
import { FileRecord } from '../../state/written-files.ts'
import { isSqliteFault } from '../../support/errors.ts'
import { filesUnder, inChunks } from '../../support/file-chunks.ts'
import { realPath } from '../../support/paths.ts'
import { listFolder } from '../../support/private-files.ts'
import { filesOfHosts, inspect } from '../../support/processes.ts'
import type { Task } from '../../support/task.ts'
import { downloadFolder } from '../../transcript/downloads.ts'

const NOT_SEARCHED =
  "Your projects, OpenCode's settings and credentials, shared links and what you saved elsewhere were not searched. A secret that was sent to a provider must still be rotated."

export async function leftoverNotes(store: Store, chosen: Redaction, task: Task): Promise<string[]> {
  const redaction = { ...chosen, scope: null }
  const holders = [...(await storesHolding(store, redaction, task)), ...savedFilesHolding(redaction, task)]
  holders.push(...Object.keys(readRecord(store.name).folders).map((name) => ({ kind: 'redactable', name })))
  if (listFolder(fileSnapshotDir()).length > 0) holders.push({ kind: 'snapshot', name: fileSnapshotDir() })
  if (filesOfHosts().length > 0) holders.push(...sharedHostFiles().map((name) => ({ kind: 'open', name })))
  return [...holderNotes(holders), NOT_SEARCHED]
}

async function storesHolding(store: Store, redaction: Redaction, task: Task): Promise<Holder[]> {
  const tick = (): void => task.progress('Looking for other copies', 0, 0)
  const inTrash = (other: Store): boolean =>
    readUndoFile(other, (db) => undoRowsHolding(db, new Redactions([redaction]), tick).some(() => true)) ?? false
  const holds = async (other: Store, withTrash: boolean): Promise<boolean> => {
    try {
      return (await findHolding(other, [redaction], task)).rows.length > 0 || (withTrash && inTrash(other))
    } catch (error) {
      if (isSqliteFault(error, 'corrupt', 'busy', 'io')) return true
      throw error
    }
  }

  const { copies, others, close } = openCopies(store)
  const holders: Holder[] = []
  try {
    // An old file has unused space, which can hold anything, and so may a copy that cannot be read.
    for (const { path, kind, opened } of copies)
      if (kind === 'reclaim' || !opened || (await holds(opened, false))) holders.push({ kind, name: path })
    for (const other of others) if (await holds(other, true)) holders.push({ kind: 'store', name: other.path })
    return holders
  } finally {
    close()
  }
}

/** Only digests of the paths of exports and transcripts are kept, so they are looked for where they go by default. */
function savedFilesHolding(redaction: Redaction, task: Task): Holder[] {
  const redactor = new Redactions([redaction]).for()
  const paths = inspect(() => filesUnder(realPath(downloadFolder()) ?? '')) ?? []
  const record = new FileRecord()
  try {
    return paths.flatMap((path, index) => {
      task.progress('Looking through saved files', index, paths.length)
      const isOurs = /\.(?:json|md)$/.test(path) && record.ownerAt(path) !== null
      return isOurs && inChunks(path).some(({ bytes }) => redactor.holds(bytes)) ? { kind: 'saved', name: path } : []
    })
  } finally {
    record.close()
  }
}
