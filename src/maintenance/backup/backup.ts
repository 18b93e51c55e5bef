// Brings a backup folder up to date with a store, which it only reads.

import { dirname, join } from 'node:path'
import { inBatches, spread } from '../../cache/threads.ts'
import { describeFormat } from '../../opencode/describe.ts'
import { damagedStores } from '../../opencode/faults/reading.ts'
import { Redactions } from '../../opencode/redaction/redactor.ts'
import { type SessionVersion, sessionVersions, writeCounters } from '../../opencode/sessions/versions.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { Catalogue, isHeld, packsOf, type Run, type Version, writerPaths } from '../../state/backup/catalogue.ts'
import { backupRoot, flushStaged, namesIn, packPath, readWhole } from '../../state/backup/files.ts'
import { readRecord, updateRecord, writerName } from '../../state/backup/record.ts'
import { lockBackups } from '../../state/lock.ts'
import { isSame, type StampedMarks } from '../../state/marks.ts'
import { selectRedactions } from '../../state/redactions.ts'
import { readUndoFile } from '../../state/undo-file.ts'
import { fs } from '../../support/builtins.ts'
import { UserError } from '../../support/errors.ts'
import { formatBytes, plural } from '../../support/format.ts'
import { absolutePath, homeDir, isFolder, withTilde } from '../../support/paths.ts'
import { makePrivateDir } from '../../support/private-files.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { isPutBack, putBackNote } from './put-back.ts'
import { clearRedacted } from './redacted.ts'
import { stampMarks } from './stamps.ts'
import { MODULE, type WrittenSession, writeSessions } from './write-sessions.ts'

export interface BackupRequest {
  store: string
  folder: string
}

export interface BackupResult {
  summary: string
  folder: string
  /** In the store, sub-agents included. */
  sessions: number
  /** How many of them were new or changed. */
  written: number
  /** By how much the folder grew. */
  bytes: number
  notes: string[]
  /** Set where something was left out; a note says what. */
  incomplete?: true
}

/** A store, and its own part of a backup folder. */
export interface Backup {
  store: Store
  folder: string
  own: Catalogue
  /** The store has written to this part before, and it is no longer there. */
  hasGone: boolean
  task: Task
}

/** For work that changes nothing. */
export function readBackup<Result>(
  request: BackupRequest,
  task: Task,
  work: (backup: Backup) => Result | Promise<Result>,
): Promise<Result> {
  const folder = absolutePath(request.folder)
  if (fs.existsSync(folder) && !isFolder(folder)) throw new UserError(`${withTilde(folder)} is a file; name a folder.`)
  // Making the folders above it would fill the place where a disk should have been mounted.
  if (!isFolder(dirname(folder)))
    throw new UserError(`There is no folder ${withTilde(dirname(folder))}; create it, or mount its disk.`)
  return withStore(request.store, (store) => {
    const own = new Catalogue(join(backupRoot(folder), writerName(store)))
    const hasGone = own.path in readRecord(store.name).redacted && !isFolder(own.path)
    return work({ store, folder, own, hasGone, task })
  })
}

/** Runs `work` as the only one that writes a backup of this store. */
export async function withBackup<Result>(
  request: BackupRequest,
  task: Task,
  work: (backup: Backup) => Promise<Result>,
): Promise<Result> {
  const release = await lockBackups(request.store, task)
  try {
    // The store's name is made on first use, and is needed to find its part.
    updateRecord(request.store, () => {})
    return await readBackup(request, task, (backup) => {
      makePrivateDir(backup.own.path)
      updateRecord(request.store, ({ folders }) => {
        folders[backup.folder] ??= 0
      })
      backup.own.tidy()
      return work(backup)
    })
  } finally {
    release()
  }
}

export function backUp(request: BackupRequest, task: Task = UNWATCHED): Promise<BackupResult> {
  return withBackup(request, task, (backup) => writeChanges(backup))
}

/** Each session with its sub-agents, so that no index file lists a part of a tree. */
export function inTrees<Item extends { id: string }>(
  items: readonly Item[],
  parents: ReadonlyMap<string, string | null>,
): Map<string, Item[]> {
  return Map.groupBy(items, ({ id }) => {
    const line = new Set([id])
    for (let above = parents.get(id); above && parents.has(above) && !line.has(above); above = parents.get(above))
      line.add(above)
    return [...line].at(-1) ?? id
  })
}

export function wasPutBack({ store, own }: Backup, counters = writeCounters(store)): boolean {
  const judge = (db?: Database): boolean => isPutBack(store, own, db, counters)
  return judge() && (readUndoFile(store, judge) ?? true)
}

export function currentMarks(
  backup: Backup,
  sessions: SessionVersion[],
  older = wasPutBack(backup),
): Map<string, StampedMarks> {
  const stamp = (db?: Database): Map<string, StampedMarks> => stampMarks(db, backup.own, sessions, older)
  return readUndoFile(backup.store, stamp) ?? stamp()
}

function findDue(own: Catalogue, sessions: SessionVersion[], marks: Map<string, StampedMarks>, reread = false) {
  const present = new Set(namesIn(own.path, 'packs'))
  const isUnchanged = ({ id, version }: SessionVersion): boolean => {
    const content = own.latest(id)?.content
    return content?.checksum === version && isSame(content.marks, marks.get(id))
  }
  const hasPacks = (version: Version | undefined): boolean =>
    !version || packsOf(version).every((one) => present.has(one))
  const due = sessions.filter((session) => reread || !isUnchanged(session) || !hasPacks(own.latest(session.id)))
  return { due, isUnchanged }
}

export interface BackupPlan {
  /** In the store, sub-agents included. */
  sessions: number
  /** How many of them are new or changed. */
  due: number
  /** When a backup to the folder last ran to its end; 0 if none has. */
  last: number
}

export function planBackup(request: BackupRequest, task: Task = UNWATCHED): Promise<BackupPlan> {
  return readBackup(request, task, (backup) => {
    const sessions = sessionVersions(backup.store)
    const { due } = findDue(backup.own, sessions, currentMarks(backup, sessions))
    return { sessions: sessions.length, due: due.length, last: readRecord(request.store).folders[backup.folder] ?? 0 }
  })
}

const goneNote = (folder: string): string =>
  `This store's earlier backup is no longer in ${withTilde(folder)}, so a new one was begun; check that its disk is mounted.`

/** So much may have to be written again after a kill. */
const PUBLISH_BYTES = 64 * 1024 * 1024

/** `reread` compares unchanged sessions too, which mends their damaged lines, and catches other programs' edits. */
export async function writeChanges(backup: Backup, { reread = false } = {}): Promise<BackupResult> {
  const { store, folder, own, hasGone, task } = backup
  const redactions = readUndoFile(store, selectRedactions) ?? []
  const isEmpty = own.versions.size === 0 && own.unlistedPacks().length === 0
  const isCleared = isEmpty || redactions.length === (readRecord(store.name).redacted[own.path] ?? 0)
  const [counters, sessions] = [writeCounters(store), sessionVersions(store)]
  const older = wasPutBack(backup, counters)
  const warnings = [...(older ? [putBackNote(own, folder)] : []), ...(hasGone ? [goneNote(folder)] : [])]
  const byId = new Map(sessions.map((session) => [session.id, session]))
  const marks = currentMarks(backup, sessions, older)
  const [{ generation }, home] = [describeFormat(store), homeDir()]
  const nextTime = (id: string): number => Math.max(Date.now(), (own.latest(id)?.time ?? 0) + 1)

  const { due, isUnchanged } = findDue(own, sessions, marks, reread)

  const versionOf = ({ id, kin, lines, outputs }: WrittenSession): Version | [] => {
    const [session, before] = [byId.get(id), own.latest(id)]
    if (!session || lines.length === 0) return []
    const { parentId: parent, projectId: project, directory, root, updated, version: checksum } = session
    if (isUnchanged(session) && isSame(before?.content?.lines, lines)) return []
    // A damaged version is written again in its place, unless it had long outputs that OpenCode has pruned since.
    const mends = isHeld(before) && isUnchanged(session) && outputs >= before.content.outputs
    const time = mends && !isReadable(own, before) ? before.time : nextTime(id)
    const place = { parent, project, directory, root, home }
    const state = { updated, checksum, writes: counters.get(id) ?? 0 }
    const content = { generation, ...place, ...state, marks: marks.get(id) ?? {}, outputs, lines }
    return { id, time, kin, content }
  }

  const trees = [...inTrees(due, new Map(sessions.map(({ id, parentId }) => [id, parentId]))).values()]
  const batches = inBatches(trees, (tree) => tree.reduce((sum, { rows }) => sum + rows, 0)).map((batch) => ({
    writer: own.path,
    sessions: batch.flat().map(({ id }) => ({ id, before: earlierLines(own, id) })),
  }))

  const notes: string[] = []
  const totals = { read: 0, written: 0, bytes: 0 }
  const staged = { versions: [] as Version[], packs: [] as string[], bytes: 0 }
  let published = Promise.resolve()
  // The disk is waited for while the next sessions are compressed.
  const publishStaged = (): void => {
    const [versions, packs] = [staged.versions.splice(0), staged.packs.splice(0)]
    staged.bytes = 0
    published = published.then(async () => {
      await Promise.all(packs.map((name) => flushStaged(packPath(own.path, name))))
      const bytes = versions.length > 0 ? await own.append(versions, packs) : 0
      totals.bytes += bytes
    })
    published.catch(() => {})
  }

  const report = (): void => task.progress('Backing up', totals.read, due.length)
  try {
    for await (const batch of spread(store, { module: MODULE, work: writeSessions }, batches, report)) {
      const versions = batch.sessions.flatMap(versionOf)
      staged.versions.push(...versions)
      staged.packs.push(...batch.packs)
      staged.bytes += batch.bytes
      totals.read += batch.sessions.length
      totals.written += versions.length
      totals.bytes += batch.bytes
      notes.push(...batch.problems)
      if (staged.bytes > PUBLISH_BYTES) publishStaged()
    }
    // A session that is missing from a damaged store need not have been deleted.
    for (const [id, versions] of damagedStores.has(store.path) ? [] : own.versions) {
      const last = versions.at(-1)
      if (!byId.has(id) && isHeld(last)) staged.versions.push({ id, time: nextTime(id), kin: last.kin, content: null })
    }
    publishStaged()
  } finally {
    await published
  }

  // A rewrite would give up for good what the missing index file lists.
  const mustWait = !isCleared && own.hasGap && !reread
  if (mustWait) notes.push('What has been redacted stays in the folder until backup --verify has run.')
  const isIncomplete = notes.length > 0
  notes.push(...warnings)
  if (!isCleared && !mustWait) {
    await clearRedacted(own, new Redactions(redactions), task)
    notes.push('What has been redacted was cleared from every version that this store wrote to the folder.')
    if (writerPaths(folder).length > 1)
      notes.push('What other stores wrote to it may still hold the text, until it is redacted in them too.')
  }
  updateRecord(store.name, ({ folders, redacted }) => {
    folders[folder] = Date.now()
    if (!mustWait) redacted[own.path] = redactions.filter(({ state }) => state !== 'replacing').length
  })
  const { written, bytes } = totals
  if (own.hasGap && !reread) notes.push('An index file of this backup is damaged or missing; backup --verify mends it.')
  const summary =
    written === 0
      ? `The backup in ${withTilde(folder)} is up to date, with ${plural(sessions.length, 'session')}.`
      : `Backed up ${plural(written, 'new or changed session')} (${formatBytes(bytes)}) to ${withTilde(folder)}.`
  return {
    summary,
    folder,
    sessions: sessions.length,
    written,
    bytes,
    notes,
    ...(isIncomplete && { incomplete: true }),
  }
}

/** Those of the last version, and of any with long outputs that it lacks, since their pack was damaged for a time. */
function earlierLines(own: Catalogue, id: string): Run[] {
  const held = own.versions.get(id)?.filter(isHeld) ?? []
  const last = held.at(-1)
  return held
    .filter((version) => version === last || version.content.outputs > (last?.content.outputs ?? 0))
    .flatMap(({ content }) => content.lines)
}

function isReadable({ path }: Catalogue, version: Version): boolean {
  return [...new Set(packsOf(version))].every((pack) => readWhole(packPath(path, pack)))
}
