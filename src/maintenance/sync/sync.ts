// Keeps a store in step with the others that write to a backup folder: backs up, takes in what they wrote, backs up again.

import { basename } from 'node:path'
import { runChange } from '../../changes/change.ts'
import { bringIn } from '../../changes/incoming/bring-in.ts'
import { type Fate, type IncomingPlan, type PlannedSession, planned, refusals } from '../../changes/incoming/plan.ts'
import { changeMarks, type MarkChange } from '../../changes/marks.ts'
import { type Guard, openGuard } from '../../changes/workspace/guard.ts'
import type { ChangeRequest, ChangeResult, Outcome, Workspace } from '../../changes/workspace/workspace.ts'
import { nameOf } from '../../model/naming.ts'
import { requireSession } from '../../opencode/sessions/lookup.ts'
import { sessionVersions } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { writerPaths } from '../../state/backup/catalogue.ts'
import { isPredecessor, readRecord, updateRecord } from '../../state/backup/record.ts'
import { recordChange, seenIds } from '../../state/history.ts'
import {
  isSame,
  lastChange,
  MARK_NAMES,
  type MarkName,
  readSynced,
  recordSynced,
  type StampedMarks,
  type Synced,
  UNSET,
} from '../../state/marks.ts'
import { redactionsIn } from '../../state/redactions.ts'
import { readUndoFile } from '../../state/undo-file.ts'
import { describeError } from '../../support/errors.ts'
import { plural } from '../../support/format.ts'
import { withTilde } from '../../support/paths.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import {
  type Backup,
  type BackupRequest,
  currentMarks,
  readBackup,
  wasPutBack,
  withBackup,
  writeChanges,
} from '../backup/backup.ts'
import { isPutBack } from '../backup/put-back.ts'
import { stampMarks } from '../backup/stamps.ts'
import type { Decision, Here } from './decide.ts'
import { asAwaited, asSynced, incomingBatches, type Reading } from './incoming.ts'

export interface SyncRequest extends BackupRequest, ChangeRequest {
  /** Folders of other machines, with what they are here. A sync remembers them. */
  map?: Record<string, string>
}

export interface PlannedMark {
  id: string
  label: string
  name: MarkName
  value: unknown
}

export interface SyncPlan extends IncomingPlan {
  marks: PlannedMark[]
  /** The sessions whose files have not all arrived. */
  waiting: string[]
}

export interface SyncResult extends ChangeResult, SyncPlan {
  /** How many sessions were new or changed here, and were written to the folder. */
  sent: number
}

function readHere({ store, own, folder }: Backup, db: Database | undefined): Here {
  const hasPredecessor = writerPaths(folder).some((path) => isPredecessor(store, basename(path)))
  return {
    store,
    own,
    synced: readSynced(db, own.name),
    redactions: redactionsIn(db),
    isPutBack: isPutBack(store, own, db),
    seen: db && !hasPredecessor ? seenIds(db) : new Set(),
  }
}

function plannedOf(store: Store, { finds, isCopy }: Decision, refused: ReadonlyMap<unknown, string>): PlannedSession[] {
  return finds.map((find) => {
    const session = planned(store, find, refused.get(find))
    return isCopy && session.fate === 'added' ? { ...session, fate: 'kept-as-two' } : session
  })
}

/** The marks whose last change was made elsewhere. Those of a live session wait for the next run. */
async function marksToFollow(
  store: Store,
  guard: Guard,
  ours: Map<string, StampedMarks>,
  synced: Synced[],
  notes: string[],
): Promise<MarkChange[]> {
  const heard = Map.groupBy(
    synced.filter(({ state, session }) => state === 'done' && ours.has(session)),
    ({ session }) => session,
  )
  const changes = [...heard].flatMap(([id, rows]) =>
    MARK_NAMES.flatMap((name) => {
      const own = ours.get(id)?.[name] ?? UNSET
      const mark = lastChange([own, ...rows.map(({ marks }) => marks[name])])
      // A session cannot be made untitled again.
      const stays = isSame(mark[0], own[0]) || (name === 'title' && mark[0] === null)
      return stays ? [] : { session: requireSession(store, id), name, mark }
    }),
  )
  const ids = changes.map(({ session }) => session.id)
  if (ids.length > 0) await guard.refresh(ids)
  const live = guard.protections(ids)
  return changes.filter(({ session }) => {
    const protection = live.get(session.id)
    if (protection) notes.push(`Left out ${nameOf(session)}: ${protection.reason}.`)
    return !protection
  })
}

const plannedMark = ({ session: { id, label }, name, mark: [value] }: MarkChange): PlannedMark => ({
  id,
  label,
  name,
  value,
})

/** What `sync` would change in the store. It writes nothing. */
export function planSync(request: SyncRequest, task: Task = UNWATCHED): Promise<SyncPlan> {
  return readBackup(request, task, async (backup) => {
    const { store } = backup
    const guard = await openGuard(store, request)
    const here = readUndoFile(store, (db) => readHere(backup, db)) ?? readHere(backup, undefined)
    const reading: Reading = { map: { ...readRecord(store.name).map, ...request.map }, notes: [], waiting: [] }
    const sessions = new Map<string, PlannedSession>()
    const synced = [...here.synced]
    for (const batch of incomingBatches(backup, here, reading)) {
      const refused = await refusals(
        store,
        guard,
        batch.decisions.flatMap(({ finds }) => finds),
      )
      for (const session of batch.decisions.flatMap((decision) => plannedOf(store, decision, refused)))
        sessions.set(session.arrivesAs, session)
      synced.push(...asSynced(here, batch))
    }
    const { notes, waiting } = reading
    const marks = await marksToFollow(store, guard, currentMarks(backup, sessionVersions(store)), synced, notes)
    return {
      sessions: [...sessions.values()],
      marks: marks.map(plannedMark),
      waiting,
      notes: [...new Set(notes)],
      ...(reading.incomplete && { incomplete: true }),
    }
  })
}

const CATCHING_UP = 'The store was older than its last backup, as when a copy is put back, so it took from that too.'

export function sync(request: SyncRequest, task: Task = UNWATCHED): Promise<SyncResult> {
  return withBackup(request, task, async (backup) => {
    updateRecord(request.store, ({ map }) => Object.assign(map, request.map))
    // Changes made here get their stamps before we hear of any others. An older state must not pass for the latest.
    const before = wasPutBack(backup) ? undefined : await writeChanges(backup)
    const taken = await runChange(request, task, (workspace) => takeIn(workspace, backup))
    const notes = [...(before?.notes ?? [CATCHING_UP]), ...taken.notes]
    const after = await writeChanges(backup).catch((error) => {
      notes.push(`What came in is not in the folder's backup of this store yet: ${describeError(error)}`)
    })
    if (!before && after) notes.push(...after.notes)
    const isIncomplete = before?.incomplete || taken.incomplete || !after || after.incomplete
    const sent = (before ?? after)?.written ?? 0
    const parts = [...(sent > 0 ? [`sent ${plural(sent, 'session')}`] : []), ...describeTaken(taken)]
    const summary = `Synced with ${withTilde(backup.folder)}: ${parts.join(', ') || 'nothing has changed'}.`
    return {
      ...taken,
      summary,
      sent,
      notes: [...new Set(notes)],
      ...(isIncomplete && { incomplete: true }),
    }
  })
}

function describeTaken({ sessions, marks }: SyncPlan): string[] {
  const count = (wanted: Fate): number => sessions.filter(({ fate }) => fate === wanted).length
  const counts: [number, (sessions: string) => string][] = [
    [count('added'), (some) => `added ${some}`],
    [count('extended'), (some) => `extended ${some}`],
    [count('kept-as-two'), (some) => `kept ${some} as two`],
    [new Set(marks.map(({ id }) => id)).size, (some) => `updated ${some}`],
  ]
  return counts.flatMap(([number, phrase]) => (number > 0 ? phrase(plural(number, 'session')) : []))
}

async function takeIn(workspace: Workspace, backup: Backup): Promise<Outcome & Omit<SyncPlan, 'notes'>> {
  const { db, store, guard, notes } = workspace
  const { own } = backup
  const reading: Reading = { map: readRecord(backup.store.name).map, notes, waiting: [] }
  const [sessions, marks]: [PlannedSession[], PlannedMark[]] = [[], []]
  let changeId: number | null = null
  const begin = (): number => {
    if (changeId === null) workspace.prepare()
    changeId ??= recordChange(db, 'sync', 'done')
    return changeId
  }

  try {
    const here = { ...readHere(backup, db), store }
    for (const { writer, decisions } of incomingBatches(backup, here, reading)) {
      const finds = decisions.flatMap((decision) => decision.finds)
      recordSynced(db, own.name, null, asAwaited(here, { writer, decisions }))
      const { arrivals, refused, failure } =
        finds.length > 0 ? await bringIn(workspace, finds, begin()) : { arrivals: [], refused: new Map() }
      const arrived = new Set(arrivals.map(({ arrivesAs }) => arrivesAs))
      const done = decisions.filter((decision) => decision.finds.every(({ arrivesAs }) => arrived.has(arrivesAs)))
      recordSynced(db, own.name, changeId, asSynced(here, { writer, decisions: done }))
      const all = decisions.flatMap((decision) => plannedOf(store, decision, refused))
      sessions.push(...all.filter(({ arrivesAs, fate }) => arrived.has(arrivesAs) || fate === 'refused'))
      if (failure) throw failure
    }
    const synced = readSynced(db, own.name)
    const ours = stampMarks(db, own, sessionVersions(store), here.isPutBack)
    const changes = await marksToFollow(store, guard, ours, synced, notes)
    if (changes.length > 0) {
      const changed = new Set(changes.map(({ session }) => session.id))
      const followed = synced.filter(({ session, state }) => state === 'done' && changed.has(session))
      recordSynced(db, own.name, begin(), followed)
      await changeMarks(workspace, begin(), changes)
      marks.push(...changes.map(plannedMark))
    }
  } catch (error) {
    if (changeId === null) throw error
    notes.push(`The sync stopped part of the way; sync again to go on: ${describeError(error)}`)
    reading.incomplete = true
  }

  const arrivals = sessions.flatMap(({ arrivesAs, fate }) => (fate === 'refused' ? [] : arrivesAs))
  const ids = [...new Set([...arrivals, ...marks.map(({ id }) => id)])]
  const outcome = {
    changeId: ids.length > 0 ? changeId : null,
    summary: '',
    ids,
    sessions,
    marks,
    waiting: reading.waiting,
  }
  return { ...outcome, ...(reading.incomplete && { incomplete: true }) }
}
