import { dirname } from 'node:path'
import { type Named, nameOf, quoted, subject } from '../model/naming.ts'
import { openV1Tables } from '../opencode/convert/migration.ts'
import { describeFormat } from '../opencode/describe.ts'
import { countMessages } from '../opencode/messages/conversation.ts'
import { isSavedFrom } from '../opencode/rows/save.ts'
import { canTransfer } from '../opencode/rows/transfer.ts'
import { findSession, hasSession } from '../opencode/sessions/lookup.ts'
import { treeIds } from '../opencode/sessions/tree.ts'
import { generationsOf, type Store } from '../opencode/store.ts'
import { recordChange, recordTrees } from '../state/history.ts'
import {
  dropEntries,
  openTrashed,
  RESTORABLE,
  selectEntries,
  setEntryState,
  type TrashEntry,
  versionsInTrash,
  withTrashed,
} from '../state/trash.ts'
import { describeError, UserError } from '../support/errors.ts'
import { plural } from '../support/format.ts'
import { requireSpace, totalBytes } from '../support/private-files.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { oneLine } from '../support/text.ts'
import { runChange } from './change.ts'
import { bringIn } from './incoming/bring-in.ts'
import { type Find, findStranded } from './incoming/find.ts'
import { finishUndelete } from './trash/put-back.ts'
import type { Affected, ChangeResult, SessionsRequest, Workspace } from './workspace/workspace.ts'

export function undelete(request: SessionsRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, async (workspace) => {
    const entries = requireEntries(workspace, request.ids)
    const changeId = recordChange(workspace.db, 'undelete', 'done')
    const { sessions, ...rest } = await bringBack(workspace, entries, changeId)
    if (sessions.length === 0) return { changeId: null, summary: 'Nothing was brought back.', ids: [], ...rest }
    return {
      changeId,
      summary: `Brought back ${subject(sessions)}.`,
      ids: sessions.map(({ id }) => id),
      ...rest,
    }
  })
}

/** Every version of these sessions, the longest of each first, as that is the one to keep its id. */
function requireEntries({ db, store }: Workspace, ids: readonly string[]): TrashEntry[] {
  return [...new Set(ids)].flatMap((id) => {
    const versions = versionsInTrash(db, id)
    if (versions.length > 0) return versions.sort((a, b) => b.messages - a.messages)
    const present = findSession(store, id)
    if (present) throw new UserError(`${nameOf(present)} is not in the trash: it is in the store.`)
    const [holder] = selectEntries(db, `WHERE ${RESTORABLE} AND ? IN (SELECT value FROM json_each(members))`, id)
    if (holder) throw new UserError(`${id} was deleted as a sub-agent of ${nameOf(holder)}; undelete that session.`)
    throw new UserError(
      `No session in the trash has the id "${oneLine(id, 80)}"; opencode-session trash lists the exact ids.`,
    )
  })
}

/** Gives the sessions under the ids that they have now, and records them under `changeId`, if there is one. */
export async function bringBack(
  workspace: Workspace,
  entries: readonly TrashEntry[],
  changeId: number | null,
): Promise<Affected> {
  const { store, notes, task } = workspace
  const unfit = entries.find(
    (entry) =>
      !isSavedFrom(store, entry) && !withTrashed(store, entry, (saved) => saved.some((one) => canTransfer(one, store))),
  )
  if (unfit) {
    throw new UserError(
      `${nameOf(unfit)} is an OpenCode 2 session, which this OpenCode 1 store cannot hold; start OpenCode 2 once, then try again.`,
    )
  }
  requireSpace(dirname(store.path), 1.2 * totalBytes(entries), 'bringing the sessions back')
  workspace.prepare()

  const sessions: Named[] = []
  const waiting = [...entries]
  try {
    for (let [next] = waiting; next; [next] = waiting) {
      task.progress('Restoring from the trash', entries.length - waiting.length, entries.length)
      const batch = nextBatch(store, waiting)
      sessions.push(
        ...(await (batch.length > 0
          ? returnAsTheyWere(workspace, batch, changeId)
          : returnBeside(workspace, next, changeId))),
      )
      waiting.splice(0, Math.max(1, batch.length))
    }
    return { sessions }
  } catch (error) {
    if (sessions.length === 0) throw error
    notes.push(`${plural(waiting.length, 'session')} stayed in the trash: ${describeError(error)}`)
    return { sessions, incomplete: true }
  }
}

/** Entries return together, since every commit waits for the disk. The work can be cancelled between batches. */
const BATCH_ENTRIES = 20

/** The first entries, as long as their rows have tables to go to and their ids are free. */
function nextBatch(store: Store, waiting: readonly TrashEntry[]): TrashEntry[] {
  const claimed = new Set<string>()
  const batch: TrashEntry[] = []
  for (const entry of waiting.slice(0, BATCH_ENTRIES)) {
    const home = generationsOf(store).find((tables) => isSavedFrom(tables, entry))
    const isTaken = (id: string): boolean =>
      claimed.has(id) || hasSession(store, id) || (home !== undefined && hasSession(home, id))
    if (!home || (entry.state === 'deleted' && entry.members.some(isTaken))) break
    for (const id of entry.members) claimed.add(id)
    batch.push(entry)
  }
  return batch
}

async function returnAsTheyWere(
  workspace: Workspace,
  entries: TrashEntry[],
  changeId: number | null,
): Promise<Named[]> {
  const { db, store } = workspace
  setEntryState(db, entries, 'restoring')
  const left = await finishUndelete(workspace, entries)
  const { shown = [], unmigrated = [] } = Object.groupBy(
    entries.filter((entry) => !left.includes(entry)),
    (entry) => (isSavedFrom(store, entry) ? 'shown' : 'unmigrated'),
  )
  const trees = shown.map(({ id }) => ({ id, messages: countMessages(store, treeIds(store, id)) }))
  if (changeId !== null) db.transaction(() => recordTrees(db, changeId, trees))
  if (unmigrated.length === 0) return shown

  // They were in the trash when OpenCode migrated the store, which it does only once.
  const v1 = openV1Tables(store.path)
  try {
    const ids = unmigrated.map(({ id }) => id)
    return [...shown, ...(await arrive(workspace, missingFrom(store, [v1], ids), changeId))]
  } finally {
    v1.close()
  }
}

/** For an entry whose ids the store has again, as after a backup was put back: what the store lacks extends them, or comes in as a copy. */
async function returnBeside(workspace: Workspace, entry: TrashEntry, changeId: number | null): Promise<Named[]> {
  const { db, store, notes } = workspace
  const trashed = openTrashed(store, entry)
  try {
    const sessions = await arrive(
      workspace,
      missingFrom(
        store,
        trashed.filter((source) => canTransfer(source, store)),
      ),
      changeId,
    )
    // A conversion leaves some things out, so only tables of the same generation can stand in for the trash's copy.
    const isWhole = trashed.every((source) =>
      generationsOf(store).some(
        (home) =>
          describeFormat(home).generation === describeFormat(source).generation &&
          missingFrom(home, [source]).length === 0,
      ),
    )
    if (isWhole) dropEntries(db, [entry])
    else notes.push(`${quoted(entry.label)} stays in the trash too, as this store's format cannot hold all of it.`)
    if (isWhole && sessions.length === 0)
      notes.push(`The store has every message of ${quoted(entry.label)} already, so it has left the trash.`)
    return sessions
  } finally {
    trashed[0]?.close()
  }
}

function missingFrom(target: Store, stores: Store[], ids?: string[]): Find[] {
  const sources = stores.map((store) => ({ store, kind: 'store' as const, named: true }))
  return findStranded({ target, sources, ids, task: UNWATCHED, notes: [] })
}

async function arrive(workspace: Workspace, finds: Find[], changeId: number | null): Promise<Named[]> {
  const extended = finds.flatMap(
    ({ arrivesAs, extension }) => (extension && findSession(workspace.store, arrivesAs)) || [],
  )
  if (extended.length > 0) await workspace.guard.require(extended, 'extend')
  const { arrivals, failure } = await bringIn({ ...workspace, task: UNWATCHED }, finds, changeId)
  if (failure) throw failure
  return arrivals.map(({ session, arrivesAs }) => ({ id: arrivesAs, label: session.label }))
}
