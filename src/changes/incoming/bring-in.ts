// The one way in which sessions from elsewhere enter a store. Nothing in it is overwritten.

import { dirname } from 'node:path'
import { nameOf, subject } from '../../model/naming.ts'
import type { Session } from '../../model/session.ts'
import { asCopy, COPY_MARK } from '../../opencode/rows/as-copy.ts'
import { withIds } from '../../opencode/rows/kin.ts'
import { saveRows } from '../../opencode/rows/save.ts'
import { counterSteps, type TableRow, Transfer } from '../../opencode/rows/transfer.ts'
import { childSessions, findSession, requireSession } from '../../opencode/sessions/lookup.ts'
import type { Store } from '../../opencode/store.ts'
import { markAsExtension } from '../../state/extensions.ts'
import { recordChange, recordTrees } from '../../state/history.ts'
import { redactionsIn } from '../../state/redactions.ts'
import type { TrashEntry } from '../../state/trash.ts'
import { addEntry } from '../../state/trash.ts'
import { fs } from '../../support/builtins.ts'
import { plural } from '../../support/format.ts'
import { stateDir } from '../../support/paths.ts'
import { requireSpace, totalBytes } from '../../support/private-files.ts'
import { problemNotes } from '../../transcript/saved.ts'
import { finishUndelete } from '../trash/put-back.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { extendedId, type Find, type Source, writtenIds } from './find.ts'
import { fateOf, refusals } from './plan.ts'

/** Sessions are staged together up to this size, since every commit waits for the disk. */
const BATCH_BYTES = 16 * 1024 * 1024

export interface Arrival extends Find {
  /** As it is in its source. */
  session: Session
}

export interface BroughtIn {
  arrivals: Arrival[]
  /** Those that were left as they are, such as one that is running. A note says why. */
  refused: Map<Find, string>
  /** What stopped the rest from coming in. */
  failure?: unknown
}

/** Call `workspace.prepare` first. The sessions are recorded under `changeId`, if there is one, as they are staged. */
export async function bringIn(
  workspace: Workspace,
  finds: readonly Find[],
  changeId: number | null,
): Promise<BroughtIn> {
  const { db, store, guard, notes } = workspace
  const result: BroughtIn = { arrivals: [], refused: await refusals(store, guard, finds) }
  const withSession = (find: Find): Arrival => ({ ...find, session: requireSession(find.source.store, find.id) })
  for (const [find, reason] of result.refused) notes.push(`Left out ${nameOf(withSession(find).session)}: ${reason}.`)
  const due = finds.filter((find) => !result.refused.has(find)).map(withSession)
  const batches = inBatches(workspace, due)
  const problems: string[] = []
  const stage = stager(workspace, changeId, (problem) => problems.push(problem))

  try {
    for (const batch of batches) {
      for (const arrival of batch) arrival.source.beforeArrival?.(workspace, arrival)
      const keepingIds = batch.filter(({ copySeed }) => copySeed === null)
      await workspace.writer.run(keepingIds.flatMap((find) => counterSteps(find.source.store, store, newIds(find))))
      const staged = db.transaction(() =>
        batch.map((arrival) => {
          workspace.task.progress('Bringing sessions in', result.arrivals.length, due.length)
          return { arrival, entries: arrival.source.store.transaction(() => stage(arrival)) }
        }),
      )
      const left = await finishUndelete(
        workspace,
        staged.flatMap(({ entries }) => entries),
      )
      for (const { arrival, entries } of staged) {
        if (entries.some((entry) => left.includes(entry))) result.refused.set(arrival, 'it was used meanwhile')
        else result.arrivals.push(arrival)
      }
    }
  } catch (error) {
    result.failure = error
  }
  notes.push(...problemNotes(problems), ...arrivalNotes(store, result.arrivals))
  return result
}

const newIds = (find: Find): string[] => writtenIds(find).filter((id) => !find.extension?.longer.includes(id))

/** Stages sessions as trash entries on their way back, so that the next change finishes the job if this one is killed. */
function stager(
  { db, store }: Workspace,
  changeId: number | null,
  onProblem: (description: string) => void,
): (arrival: Arrival) => TrashEntry[] {
  const transfers = new Map<Source, Transfer>()
  const redactions = redactionsIn(db)
  const rowsOf = (transfer: Transfer, ids: string[]): Iterable<TableRow> =>
    redactions.rows(transfer.rows(ids, onProblem))
  const save = (session: Session, rows: Iterable<TableRow>): TrashEntry =>
    addEntry(
      db,
      { ...session, label: redactions.for().text(session.label), state: 'restoring', permanent: false },
      (entryId) => saveRows(store, entryId, rows),
    )
  const added = (session: Session, rows: Iterable<TableRow>): TrashEntry => {
    const entry = save(session, rows)
    const adopted = entry.members.flatMap((id) => childSessions(store, id)).map(({ id }) => id)
    if (changeId !== null) recordTrees(db, changeId, [{ ...entry, adopted }])
    return entry
  }

  return ({ source, members, session, copySeed, arrivesAs, extension }) => {
    const transfer = transfers.get(source) ?? new Transfer(source.store, store, source.folderFor)
    transfers.set(source, transfer)
    if (!extension) {
      const rows = rowsOf(transfer, members)
      const tree = { id: session.id, members, title: session.title ?? session.label }
      return [
        added(
          { ...session, id: arrivesAs },
          copySeed === null ? rows : asCopy(rows, source.store, store, tree, copySeed),
        ),
      ]
    }

    // A new sub-agent works where its parent does here.
    const beside = new Transfer(source.store, store, (child) => {
      const here = child.directory === session.directory ? findSession(store, arrivesAs)?.directory : undefined
      return here !== undefined && here !== child.directory ? here : source.folderFor?.(child)
    })
    const sessionHere = (id: string): Session => {
      const member = requireSession(source.store, id)
      const parentId = member.parentId && extendedId({ extension }, member.parentId)
      return { ...member, id: extendedId({ extension }, id), parentId }
    }
    // A redaction may name the original or the copy.
    const rowsHere = (rows: Iterable<TableRow>): Iterable<TableRow> =>
      extension.ids ? redactions.rows(withIds(rows, extension.ids)) : rows
    const subagents = extension.added.map((ids) => added(sessionHere(ids[0] ?? ''), rowsHere(rowsOf(beside, ids))))
    const longer = extension.longer.map((id) => {
      const entry = save(sessionHere(id), rowsHere(rowsOf(transfer, [id])))
      // An arrival that is itself an undo is filed under a change that is already over.
      markAsExtension(db, entry.entryId, changeId ?? recordChange(db, 'undelete', 'undone'))
      return entry
    })
    return [...subagents, ...longer]
  }
}

/** Also checks that there is room for them. */
function inBatches({ store }: Workspace, due: Arrival[]): Arrival[][] {
  const batches: { arrivals: Arrival[]; bytes: number }[] = []
  for (const arrival of due) {
    const bytes = arrival.members.reduce((sum, id) => sum + arrival.source.store.reader.conversationBytes(id), 0)
    const last = batches.at(-1)
    if (last && last.bytes + bytes <= BATCH_BYTES) {
      last.arrivals.push(arrival)
      last.bytes += bytes
    } else batches.push({ arrivals: [arrival], bytes })
  }
  // Each batch passes through the undo file and its write-ahead log.
  const staging = 2.2 * batches.reduce((most, { bytes }) => Math.max(most, bytes), 0)
  requireSpace(stateDir(store.path), staging, 'bringing the sessions in')
  requireSpace(dirname(store.path), staging + 1.2 * totalBytes(batches), 'bringing the sessions in')
  return batches.map(({ arrivals }) => arrivals)
}

const NAMED_COPIES = 3

function arrivalNotes(store: Store, done: Arrival[]): string[] {
  const copies = done.filter(({ copySeed }) => copySeed !== null)
  const homeless = done
    .flatMap(({ arrivesAs }) => findSession(store, arrivesAs) ?? [])
    .filter(({ directory }) => !fs.existsSync(directory))
  const notes =
    copies.length > NAMED_COPIES
      ? [`${plural(copies.length, 'session')} came in as copies, marked${COPY_MARK}, since their ids are taken.`]
      : copies.map(
          ({ session, arrivesAs }) =>
            `${nameOf(session)} came in as a copy, ${arrivesAs}, marked${COPY_MARK}, since its id is taken.`,
        )
  const extended = done
    .filter((arrival) => fateOf(arrival) === 'extended')
    .map(({ session, arrivesAs }) => findSession(store, arrivesAs) ?? session)
  if (extended.length > 0) notes.push(`The store had the start of ${subject(extended)}, so only the rest was added.`)
  if (homeless.length > 0)
    notes.push(
      `The folder of ${subject(homeless)} no longer exists; opencode-session move attaches a session to another.`,
    )
  return notes
}
