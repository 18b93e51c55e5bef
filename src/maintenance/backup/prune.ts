// Drops the versions that were replaced, or deleted from the store, long ago.
//
// A store prunes only its own part of a folder, and counts only on that: another may be pruning its part just now.

import { holdsMessage, saysSomething } from '../../opencode/messages/compare.ts'
import { conversationIds, readMessages } from '../../opencode/messages/conversation.ts'
import { findSession } from '../../opencode/sessions/lookup.ts'
import type { Store } from '../../opencode/store.ts'
import { type HeldVersion, isHeld, type Version } from '../../state/backup/catalogue.ts'
import { namesIn, packPath } from '../../state/backup/files.ts'
import { isSame } from '../../state/marks.ts'
import { UserError } from '../../support/errors.ts'
import { formatBytes, plural } from '../../support/format.ts'
import { withTilde } from '../../support/paths.ts'
import { fileSize } from '../../support/private-files.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { type Backup, type BackupRequest, readBackup, withBackup } from './backup.ts'
import { loadVersions } from './load.ts'
import { PackReader, UnreadablePack } from './packs.ts'
import { rewrite } from './rewrite.ts'
import { unlistedNote } from './wording.ts'

export interface PruneRequest extends BackupRequest {
  /** What the store held at this time, or at any since, stays. */
  before: number
}

export interface PrunedSession {
  id: string
  label: string
  /** The times of the versions that go. */
  versions: number[]
  /** Whether they are all that it has, since it was deleted. */
  whole: boolean
  /** The messages that no version which stays holds. Null where a damaged file keeps us from telling. */
  lastCopies: number | null
}

export interface PrunePlan {
  sessions: PrunedSession[]
}

export interface PruneResult extends PrunePlan {
  summary: string
  freed: number
  /** They name what no prune clears. */
  notes: string[]
}

export function planPrune(request: PruneRequest, task: Task = UNWATCHED): Promise<PrunePlan> {
  return readBackup(request, task, (backup) => plan(backup, request.before))
}

/** Prunes what `shown` lists, and refuses if that is no longer what would go. */
export function prune(request: PruneRequest & { shown: PrunePlan }, task: Task = UNWATCHED): Promise<PruneResult> {
  return withBackup(request, task, async (backup) => {
    const { own, folder } = backup
    const { sessions } = plan(backup, request.before)
    if (!isSame(sessions, request.shown.sessions))
      throw new UserError('The backup has changed since that was shown, so nothing was pruned; try again.')
    const notes = (): string[] => own.unlistedPacks().map((pack) => unlistedNote(packPath(own.path, pack)))
    if (sessions.length === 0) return { sessions, summary: 'There is nothing to prune.', freed: 0, notes: notes() }

    const size = (): number =>
      namesIn(own.path, 'packs').reduce((sum, one) => sum + fileSize(packPath(own.path, one)), 0)
    const going = new Map(sessions.map(({ id, versions }) => [id, new Set(versions)]))
    const sizeBefore = size()
    // That a session was deleted stays on record, so that no sync brings it back.
    await rewrite(
      own,
      own.all().filter(({ id, time }) => !going.get(id)?.has(time)),
      task,
    )
    const freed = Math.max(0, sizeBefore - size())
    const count = plural(sessions.flatMap(({ versions }) => versions).length, 'old version')
    const summary = `Pruned ${count} from ${withTilde(folder)}, which freed ${formatBytes(freed)}.`
    return { sessions, freed, summary, notes: notes() }
  })
}

function plan({ own, task }: Backup, before: number): PrunePlan {
  if (own.hasGap) throw new UserError('An index file of this backup is damaged or missing; run backup --verify first.')
  const reader = new PackReader(own.path)
  const sessions = [...own.versions].flatMap(([id, versions], done) => {
    task.progress('Looking for last copies', done, own.versions.size)
    const isOld = (version: Version, index: number): version is HeldVersion =>
      isHeld(version) && (versions[index + 1]?.time ?? Infinity) <= before
    const going = versions.filter(isOld)
    if (going.length === 0) return []
    const staying = versions.filter((version, index) => !isOld(version, index)).filter(isHeld)
    return {
      id,
      versions: going.map(({ time }) => time),
      whole: staying.length === 0,
      ...losses(reader, going, staying),
    }
  })
  return { sessions }
}

/** Judged by what the messages say. The oldest version that stays has the most in common with those that go. */
function losses(
  reader: PackReader,
  going: HeldVersion[],
  [next]: HeldVersion[],
): Pick<PrunedSession, 'label' | 'lastCopies'> {
  const lost = new Set<string>()
  let label = 'Unreadable session'
  let holder: Store | undefined
  try {
    holder = next && loadVersions(reader, [next], '')
    for (const version of going) {
      const old = loadVersions(reader, [version], '')
      try {
        label = findSession(old, version.id)?.label ?? label
        for (const message of readMessages(old, conversationIds(old, version.id)))
          if (saysSomething(message) && !(holder && holdsMessage(holder, version.id, message))) lost.add(message.id)
      } finally {
        old.close()
      }
    }
    return { label, lastCopies: lost.size }
  } catch (error) {
    if (error instanceof UnreadablePack) return { label, lastCopies: null }
    throw error
  } finally {
    holder?.close()
  }
}
