// Reads every file of a backup folder, and writes again what the store still has of those that are damaged.

import { Catalogue, isHeld, packsOf, writerPaths } from '../../state/backup/catalogue.ts'
import { packPath, readWhole } from '../../state/backup/files.ts'
import { machineOf } from '../../state/backup/record.ts'
import { formatTime, plural } from '../../support/format.ts'
import { withTilde } from '../../support/paths.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { type BackupRequest, type BackupResult, withBackup, writeChanges } from './backup.ts'
import { rewrite } from './rewrite.ts'
import { mendingAdvice, unlistedNote } from './wording.ts'

export interface LostVersion {
  id: string
  time: number
  /** The part of the folder that it is in. */
  writer: string
}

export interface VerifyResult extends BackupResult {
  /** How many packs were read. */
  checked: number
  /** The files that are damaged or missing. */
  damaged: string[]
  /** The sessions that were written again from the store. */
  mended: string[]
  /** What cannot be read even now. */
  lost: LostVersion[]
}

/** Also brings the backup up to date. */
export function verifyBackup(request: BackupRequest, task: Task = UNWATCHED): Promise<VerifyResult> {
  return withBackup(request, task, async (backup) => {
    const { own, folder } = backup
    const others = writerPaths(folder).flatMap((path) => (path === own.path ? [] : new Catalogue(path)))
    const all = [own, ...others]
    const packs = all.flatMap((part) => part.listedPacks().map((one) => packPath(part.path, one)))
    const bad = new Set(
      packs.filter((path, done) => {
        task.progress('Reading the backup', done, packs.length)
        return !readWhole(path)
      }),
    )
    const unreadable = (part: Catalogue): LostVersion[] =>
      part
        .all()
        .filter((version) => packsOf(version).some((pack) => bad.has(packPath(part.path, pack))))
        .map(({ id, time }) => ({ id, time, writer: part.name }))

    const hit = unreadable(own)
    // The damaged packs that only mended versions used are removed with the old index.
    const before = own.listedPacks()
    const written = await writeChanges(backup, { reread: true })
    // What only a lost index file listed is set apart first, so that it can be named.
    if (own.hasGap) await rewrite(own, own.all(), task)
    if (hit.length > 0) await own.replace(own.all(), [], before)
    const lost = all.flatMap(unreadable)
    const isLost = (id: string): boolean =>
      lost.some(
        (one) => one.writer === own.name && one.id === id && one.time === own.versions.get(id)?.findLast(isHeld)?.time,
      )
    const mended = [...new Set(hit.map(({ id }) => id))].filter((id) => !isLost(id))

    const damaged = [...all.flatMap((part) => part.unreadable), ...bad]
    const notes = [
      ...written.notes,
      ...damaged.map((path) => `Damaged or missing: ${withTilde(path)}`),
      ...own.unlistedPacks().map((pack) => unlistedNote(packPath(own.path, pack))),
      ...lostNotes(lost, own.name),
      ...all.filter(({ hasGap }) => hasGap).map((part) => gapNote(part.name, own.name)),
    ]
    const isSound = damaged.length === 0 && all.every(({ hasGap }) => !hasGap)
    const finding = isSound
      ? 'all are sound'
      : `found damage, and mended ${plural(mended.length, 'session')} from the store`
    const outcome =
      isSound && packs.length === 0
        ? 'There was no earlier backup in it to verify.'
        : `Read ${plural(packs.length, 'pack')}: ${finding}.`
    const isIncomplete = written.incomplete || lost.length > 0 || others.some(({ hasGap }) => hasGap)
    return {
      ...written,
      summary: `${written.summary}\n${outcome}`,
      checked: packs.length,
      damaged,
      mended,
      lost,
      notes,
      ...(isIncomplete && { incomplete: true }),
    }
  })
}

const elsewhere = (writer: string): string => `let the copying finish, or ${mendingAdvice(machineOf(writer))}`

function gapNote(writer: string, own: string): string {
  return writer === own
    ? 'An index file was lost. What the store holds was written again, but older versions that it listed cannot be recovered.'
    : `An index file of ${writer} is damaged or missing; ${elsewhere(writer)}.`
}

function lostNotes(lost: LostVersion[], own: string): string[] {
  return lost.map(({ id, time, writer }) => {
    const fix =
      writer === own ? 'copy the file back and verify again, or prune the version with --keep' : elsewhere(writer)
    return `${id} as of ${formatTime(time)} cannot be read; ${fix}.`
  })
}
