// The one way in which sessions from elsewhere enter a store. Nothing in it is overwritten.

import { dirname } from 'node:path'
import { nameOf, subject } from '../../model/naming.ts'
import type { Session } from '../../model/session.ts'
import { asCopy, COPY_MARK } from '../../opencode/rows/as-copy.ts'
import { saveRows } from '../../opencode/rows/save.ts'
import { counterSteps, Transfer } from '../../opencode/rows/transfer.ts'
import { requireSession } from '../../opencode/sessions/lookup.ts'
import { recordTrees } from '../../state/history.ts'
import type { TrashEntry } from '../../state/trash.ts'
import { addEntry } from '../../state/trash.ts'
import { fs } from '../../support/builtins.ts'
import { plural } from '../../support/format.ts'
import { stateDir } from '../../support/paths.ts'
import { requireSpace, totalBytes } from '../../support/private-files.ts'
import { problemNotes } from '../../transcript/saved.ts'
import { finishUndelete } from '../trash/put-back.ts'
import type { Workspace } from '../workspace/workspace.ts'
import type { Find, Source } from './find.ts'

/** Sessions are staged together up to this size, since every commit waits for the disk. */
const BATCH_BYTES = 16 * 1024 * 1024

export interface Arrival extends Find {
  /** As it is in its source. */
  session: Session
}

export interface BroughtIn {
  arrivals: Arrival[]
  /** What stopped the rest from coming in. */
  failure?: unknown
}

/** Call `workspace.prepare` first. The sessions are recorded under `changeId`, if there is one, as they are staged. */
export async function bringIn(
  workspace: Workspace,
  finds: readonly Find[],
  changeId: number | null,
): Promise<BroughtIn> {
  const { db, notes } = workspace
  const due = finds.map((find) => ({ ...find, session: requireSession(find.source.store, find.id) }))
  const batches = inBatches(workspace, due)
  const transfers = new Map<Source, Transfer>()
  const problems: string[] = []
  const result: BroughtIn = { arrivals: [] }

  const stageOne = (arrival: Arrival): TrashEntry => {
    const { source, members, session, copySeed, arrivesAs } = arrival
    const transfer = transfers.get(source) ?? new Transfer(source.store, workspace.store)
    transfers.set(source, transfer)
    workspace.task.progress('Recovering', result.arrivals.length, due.length)
    const rows = transfer.rows(members, (problem) => problems.push(problem))
    const tree = { id: session.id, members, title: session.title ?? session.label }
    const arriving = copySeed === null ? rows : asCopy(rows, source.store, workspace.store, tree, copySeed)
    // Staged as a trash entry on its way back, so that the next change finishes the job if this one is killed.
    const entry = { ...session, id: arrivesAs, state: 'restoring', permanent: false } as const
    return source.store.transaction(() =>
      addEntry(db, entry, (entryId) => saveRows(workspace.store, entryId, arriving)),
    )
  }
  try {
    for (const batch of batches) {
      const keepingIds = batch.filter(({ copySeed }) => copySeed === null)
      await workspace.writer.run(
        keepingIds.flatMap(({ source, members }) => counterSteps(source.store, workspace.store, members)),
      )
      const entries = db.transaction(() => {
        const staged = batch.map(stageOne)
        if (changeId !== null) recordTrees(db, changeId, staged)
        return staged
      })
      await finishUndelete(workspace, entries)
      result.arrivals.push(...batch)
    }
  } catch (error) {
    result.failure = error
  }
  notes.push(...problemNotes(problems), ...arrivalNotes(result.arrivals))
  return result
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
  requireSpace(stateDir(store.path), staging, 'the recovery')
  requireSpace(dirname(store.path), staging + 1.2 * totalBytes(batches), 'the recovery')
  return batches.map(({ arrivals }) => arrivals)
}

const NAMED_COPIES = 3

function arrivalNotes(done: Arrival[]): string[] {
  const copies = done.filter(({ copySeed }) => copySeed !== null)
  const homeless = done.filter(({ session }) => !fs.existsSync(session.directory)).map(({ session }) => session)
  const notes =
    copies.length > NAMED_COPIES
      ? [`${plural(copies.length, 'session')} came in as copies, marked${COPY_MARK}, since their ids are taken.`]
      : copies.map(
          ({ session, arrivesAs }) =>
            `${nameOf(session)} came in as a copy, ${arrivesAs}, marked${COPY_MARK}, since its id is taken.`,
        )
  if (homeless.length > 0)
    notes.push(
      `The folder of ${subject(homeless)} no longer exists; opencode-session move attaches a session to another.`,
    )
  return notes
}
