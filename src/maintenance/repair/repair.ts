import { refuseSnapshot, runChange } from '../../changes/change.ts'
import { placeProjects } from '../../changes/edits/projects.ts'
import { type Replacement, replaceValues, savedReplacements, saveReplaced } from '../../changes/rewrite.ts'
import type { ChangeResult, Outcome, Workspace } from '../../changes/workspace/workspace.ts'
import { nameOf, subject } from '../../model/naming.ts'
import { mendJson } from '../../opencode/faults/broken-json.ts'
import { type Copies, NO_COPIES } from '../../opencode/faults/copies.ts'
import { withoutDiffs } from '../../opencode/faults/giant-diffs.ts'
import { findRefusal } from '../../opencode/faults/refused.ts'
import { refiled } from '../../opencode/faults/unlisted.ts'
import type { NewValue } from '../../opencode/rows/cells.ts'
import { countAsWritten } from '../../opencode/rows/extend.ts'
import { resolveStore, type Store } from '../../opencode/store.ts'
import { recordChange, setChangeState } from '../../state/history.ts'
import { describeError, UserError } from '../../support/errors.ts'
import { plural } from '../../support/format.ts'
import { stateDir } from '../../support/paths.ts'
import { requireSpace, totalBytes } from '../../support/private-files.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { withCopies } from './copies.ts'
import type { RowFault } from './examine.ts'
import { namedIn, type RepairRequest, withFindings } from './plan.ts'
import { type Salvaged, salvage } from './salvage.ts'

export interface Repaired extends ChangeResult {
  /** Set if the store had damaged pages. That part is not undone by `undo`: its way back is the old file. */
  salvaged: Salvaged | null
}

/** Mends what `planRepair` shows. For damaged pages, every connection to the store must be closed first. */
export async function repair(request: RepairRequest, task: Task = UNWATCHED): Promise<Repaired> {
  const path = resolveStore(request.store)
  refuseSnapshot(path)
  const look = () => withFindings(request, task, (findings) => findings)
  const found = await look()
  if (found.pages.length === 0) return { ...(await repairRows(request, found.rows, task)), salvaged: null }

  const salvaged = await salvage(path, request, task)
  const summary = 'Salvaged the store.'
  try {
    const rest = await repairRows(request, (await look()).rows, task)
    const both = rest.changeId === null ? summary : `${summary} ${rest.summary}`
    return { ...rest, summary: both, notes: [...salvaged.lines, ...rest.notes], salvaged }
  } catch (error) {
    // What was lost is said only now, so no later failure may swallow it.
    const notes = [...salvaged.lines, `Other faults were not mended: ${describeError(error)}`]
    return { changeId: null, summary, ids: [], notes, incomplete: true, salvaged }
  }
}

async function repairRows(request: RepairRequest, faults: RowFault[], task: Task): Promise<ChangeResult> {
  if (faults.length === 0) return { changeId: null, summary: 'There is nothing to repair.', ids: [], notes: [] }
  return runChange(request, task, async (workspace) => {
    const due = await unprotected(workspace, faults, request)
    const outcome = await mend(workspace, due, request)
    return due.length < faults.length ? { ...outcome, incomplete: true } : outcome
  })
}

/** A live session is refused if it was asked for, and otherwise must not hold up the others. */
async function unprotected({ store, guard, notes }: Workspace, faults: RowFault[], { id }: RepairRequest) {
  const ids = [...new Set(faults.map(({ session }) => session))]
  await guard.refresh(ids)
  const protections = guard.protections(ids)
  const refusals = ids
    .filter((one) => protections.has(one))
    .map((one) => `Cannot repair ${nameOf(namedIn(store, one))}: ${protections.get(one)?.reason}.`)
  if (refusals.length > 0 && (id !== undefined || refusals.length === ids.length))
    throw new UserError(refusals.join('\n'))
  notes.push(...refusals)
  return faults.filter(({ session }) => !protections.has(session))
}

async function mend(workspace: Workspace, faults: RowFault[], request: RepairRequest): Promise<Outcome> {
  const { db, store, host, writer, task, notes } = workspace
  const cells = faults.flatMap((fault) => ('cell' in fault ? fault.cell : []))
  // Each passes through the undo file's write-ahead log.
  requireSpace(stateDir(store.path), 2.2 * totalBytes(cells), 'keeping what the repair replaces')
  const destinations = faults.flatMap((fault) => (fault.kind === 'unlisted' ? fault.destination : []))
  // A running OpenCode has the last word on a folder's project.
  for (const destination of new Set(destinations))
    destination.projectId = (await host?.projectId(destination.directory)) ?? destination.projectId

  const save = (copies: Copies): number =>
    db.transaction(() => {
      const id = recordChange(db, 'repair', 'done')
      for (const [index, fault] of faults.entries()) {
        task.progress('Saving what is replaced', index, faults.length)
        saveReplaced(workspace, id, newValues(store, fault, copies))
      }
      return id
    })
  // The snapshot pushes out an older one, which may have the sound copy of a row.
  const needsCopies = faults.some(({ kind }) => kind === 'broken-json')
  const changeId = needsCopies ? await withCopies(request, notes, save) : save(NO_COPIES)

  const replacements = savedReplacements(workspace, changeId)
  const written: Replacement[] = []
  const count = (some: Replacement[]) =>
    writer.run(
      countAsWritten(
        store,
        some.map(({ cell }) => cell.session),
      ),
    )
  try {
    workspace.prepare()
    placeProjects(workspace, changeId, destinations)
    // First too, in case this process is killed.
    await count(replacements)
    await replaceValues(workspace, 'repair', replacements, written).finally(() => count(written))
  } catch (error) {
    if (written.length === 0) setChangeState(db, changeId, 'undone')
    if (written.length === 0) throw error
    notes.push(describeError(error))
  }
  const left = replacements.length - written.length
  if (left > 0) notes.push(`${plural(left, 'value')} stayed unchanged; repair again to go on.`)
  if (faults.some(({ kind }) => kind === 'giant-diff'))
    notes.push(
      "The store's file keeps its size until opencode-session reclaim; with --events, that also drops the event log's copies of the diffs.",
    )

  const ids = [...new Set(written.map(({ cell }) => cell.session))].filter(Boolean)
  const what = ids.length > 0 ? subject(ids.map((id) => namedIn(store, id))) : plural(written.length, 'value')
  return { changeId, summary: `Repaired ${what}.`, ids, ...(left > 0 && { incomplete: true }) }
}

function newValues(store: Store, fault: RowFault, copies: Copies): NewValue[] {
  switch (fault.kind) {
    case 'broken-json':
      return mendJson(store, fault.cell, copies)
    case 'giant-diff':
      return withoutDiffs(store, fault.cell)
    case 'refused':
      return findRefusal(store, fault.session)?.values ?? []
    case 'unlisted':
      return refiled(store, fault.session, fault.destination)
  }
}
