import { dirname } from 'node:path'
import { runChange } from '../changes/change.ts'
import { recordHeld } from '../changes/held.ts'
import { recordChange, recordTrees } from '../changes/history.ts'
import { andSubagents, type ChangeResult, nameOf, type Outcome, subject } from '../changes/result.ts'
import type { TrashEntry } from '../changes/trash/entries.ts'
import { finishUndelete } from '../changes/trash/undelete.ts'
import { readUndoFile } from '../changes/undo-file.ts'
import type { Workspace } from '../changes/workspace.ts'
import { sessionStamp } from '../store/stamps.ts'
import { withStore } from '../store/store.ts'
import { Transfer } from '../store/transfer.ts'
import { fs } from '../support/builtins.ts'
import { describeError } from '../support/errors.ts'
import { plural } from '../support/format.ts'
import { stateDir } from '../support/paths.ts'
import { requireSpace, totalBytes } from '../support/private-files.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { problemNotes } from '../transcript/saved.ts'
import { type Choice, choose, NOTHING_REMOVED, readRemoved } from './choose.ts'
import { asCopy, COPY_MARK } from './copy.ts'
import { type Source, withSources } from './sources.ts'
import { stage } from './stage.ts'
import type { StrandedList, StrandedRequest } from './stranded.ts'

export interface RecoverRequest extends StrandedRequest {
  ids?: readonly string[]
  /** Every stranded session, except those that the user deleted and those found only in snapshots. */
  all?: boolean
}

/** Sessions are staged together up to this size, since every commit waits for the disk. */
const BATCH_BYTES = 16 * 1024 * 1024

const wantedIds = ({ all, ids = [] }: RecoverRequest): readonly string[] | undefined => (all ? undefined : ids)

/** What `recover` would bring in. It refuses what that would refuse. */
export function planRecovery(request: RecoverRequest, task: Task = UNWATCHED): Promise<StrandedList> {
  return withStore(request.store, (target) => {
    const notes: string[] = []
    const removed = readUndoFile(target, readRemoved) ?? NOTHING_REMOVED
    return withSources(target, request.from, notes, (sources) => {
      const chosen = choose({ target, sources, ids: wantedIds(request), task, notes }, removed)
      return { sessions: chosen.map(({ session }) => session), notes }
    })
  })
}

/** Brings stranded sessions into the store, with their sub-agents and images, and overwrites nothing. */
export function recover(request: RecoverRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, (workspace) => {
    const { store: target, db, notes } = workspace
    return withSources(target, request.from, notes, async (sources) => {
      const chosen = choose({ target, sources, ids: wantedIds(request), task, notes }, readRemoved(db))
      if (chosen.length > 0) return bringIn(workspace, chosen)
      const summary = request.all
        ? 'There is nothing to recover.'
        : 'There is nothing to recover: the store has it all already.'
      return { changeId: null, summary, ids: [] }
    })
  })
}

async function bringIn(workspace: Workspace, chosen: Choice[]): Promise<Outcome> {
  const { db, notes } = workspace
  const batches = inBatches(workspace, chosen)
  workspace.prepare()
  const changeId = recordChange(db, 'recover', 'done')
  const transfers = new Map<Source, Transfer>()
  const problems: string[] = []
  const done: Choice[] = []

  const stageOne = (choice: Choice): TrashEntry => {
    const { source, members, session, copySeed, arrivesAs } = choice
    const transfer = transfers.get(source) ?? new Transfer(source.store, workspace.store)
    transfers.set(source, transfer)
    workspace.task.progress('Recovering', done.length, chosen.length)
    const rows = transfer.rows(members, (problem) => problems.push(problem))
    const arriving =
      copySeed === null ? rows : asCopy(rows, choice, copySeed, workspace.store, session.title ?? session.label)
    return source.store.db.transaction(() => stage(workspace, { ...session, id: arrivesAs }, arriving))
  }

  try {
    for (const batch of batches) {
      await advanceLeftoverSequences(workspace, batch)
      const entries = db.transaction(() => {
        const staged = batch.map(stageOne)
        recordTrees(db, changeId, staged)
        return staged
      })
      await finishUndelete({ ...workspace, task: UNWATCHED }, entries)
      workspace.unannounced = true
      recordHeld(
        db,
        entries.flatMap(({ members }) => members),
      )
      done.push(...batch)
    }
  } catch (error) {
    if (done.length === 0) throw error
    notes.push(
      `${plural(chosen.length - done.length, 'session')} did not come in; recover again to go on: ${describeError(error)}`,
    )
  }

  notes.push(...problemNotes(problems), ...arrivalNotes(done))
  const subagents = done.reduce((sum, { session }) => sum + session.subagents, 0)
  return {
    changeId,
    summary: `Recovered ${subject(done.map(({ session }) => session))}${andSubagents(subagents)}.`,
    ids: done.map(({ arrivesAs }) => arrivesAs),
    ...(done.length < chosen.length ? { incomplete: true } : {}),
  }
}

/** Also checks that there is room for them. */
function inBatches({ store }: Workspace, chosen: Choice[]): Choice[][] {
  const batches: { choices: Choice[]; bytes: number }[] = []
  for (const choice of chosen) {
    const bytes = choice.members.reduce((sum, id) => sum + choice.source.store.dialect.conversationBytes(id), 0)
    const last = batches.at(-1)
    if (last && last.bytes + bytes <= BATCH_BYTES) {
      last.choices.push(choice)
      last.bytes += bytes
    } else batches.push({ choices: [choice], bytes })
  }
  // Each batch passes through the undo file and its write-ahead log.
  const staging = 2.2 * batches.reduce((most, { bytes }) => Math.max(most, bytes), 0)
  requireSpace(stateDir(store.path), staging, 'the recovery')
  requireSpace(dirname(store.path), staging + 1.2 * totalBytes(batches), 'the recovery')
  return batches.map(({ choices }) => choices)
}

/** v2 numbers a session's next message from this counter, of which v1 may have left a lower one under the same id. */
async function advanceLeftoverSequences({ db, store, writer }: Workspace, batch: Choice[]): Promise<void> {
  const steps = batch
    .filter(({ copySeed }) => copySeed === null && store.schema.has('event_sequence'))
    .flatMap(({ source, members }) =>
      members.map((id) => {
        // A conversion makes at most two messages of each, and adds one.
        const least = Math.max(sessionStamp(source.store, id), 2 * source.store.dialect.messageCount(id))
        const sql = 'UPDATE main.event_sequence SET seq = max(seq, ?), owner_id = NULL WHERE aggregate_id = ?'
        return { bytes: 0, run: () => db.run(sql, least, id) }
      }),
    )
  await writer.run(steps)
}

const NAMED_COPIES = 3

function arrivalNotes(done: Choice[]): string[] {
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
