// Redacting: an erase of some text, or of one part, that leaves the conversation around it.

import { runChange } from '../../changes/change.ts'
import { carryOut, removeOldFilesSince, sessionsOf } from '../../changes/redaction.ts'
import { redactFiles } from '../../changes/redaction-files.ts'
import { holderNotes } from '../../changes/trash/erase.ts'
import { unscrubbedFlagFile } from '../../changes/trash/scrub.ts'
import { openGuard } from '../../changes/workspace/guard.ts'
import type { ChangeRequest, ChangeResult, Outcome, Workspace } from '../../changes/workspace/workspace.ts'
import type { Named } from '../../model/naming.ts'
import { type Redaction, Redactions } from '../../opencode/redaction/redactor.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import { findHolding, type Holding } from '../../secrets/holding-rows.ts'
import { safeLabel } from '../../secrets/list.ts'
import { rememberRedaction, selectRedactions, setRedactionState, undoRowsHolding } from '../../state/redactions.ts'
import { readUndoFile } from '../../state/undo-file.ts'
import { fs } from '../../support/builtins.ts'
import { describeError, isSqliteFault, UserError } from '../../support/errors.ts'
import { plural } from '../../support/format.ts'
import { saltedDigest } from '../../support/secrets/fingerprints.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { otherHolders } from '../reclaim/exclusive.ts'
import { rebuildUnchanged } from '../reclaim/reclaim.ts'
import { type Choice, type Chosen, choose } from './choose.ts'
import { leftoverNotes } from './leftovers.ts'

export interface RedactRequest extends ChangeRequest {
  /** What to redact, or the `chosen` of a plan, so that just what was shown goes. */
  choice: Choice | Chosen
  /** Redacts only in this session and its sub-agents. A plan's `chosen` has that in it. */
  session?: string
}

export interface RedactPlan {
  chosen: Chosen
  /** Those that hold it, with their places, such as `message` or `title`. */
  sessions: (Named & { places: string[] })[]
  /** The rows of the store that change. */
  rows: number
  /** The rows of the trash and of undo records that change. */
  undoRows: number
  /** OpenCode's output files, logs and prompt history, and our logs. */
  files: string[]
}

interface Located extends Holding {
  chosen: Chosen
  sessions: RedactPlan['sessions']
  /** The sessions outside the chosen one that hold it too. */
  elsewhere: string[]
}

export const NO_SECRET = 'There is no secret to redact.'

const isEmpty = ({ texts, names }: Redaction): boolean => texts.length + names.length === 0

async function locate(store: Store, { choice, session }: RedactRequest, task: Task): Promise<Located> {
  const chosen = 'redaction' in choice ? choice : await choose(store, choice, session, task)
  const { salt, names, scope } = chosen.redaction
  if (isEmpty(chosen.redaction)) return { chosen, rows: [], stuck: [], sessions: [], elsewhere: [] }
  const found = await findHolding(store, [{ ...chosen.redaction, scope: null }], task)
  const owners = scope && new Set(scope)
  const { in: rows = [], out = [] } = Object.groupBy(found.rows, ({ owner }) =>
    owners?.has(owner) === false ? 'out' : 'in',
  )

  // A blob that holds the text goes whole, and the messages that show it have to be told.
  const blobs = rows.flatMap(({ owner }) => (owner.startsWith('media:') ? saltedDigest(salt, owner) : []))
  if (blobs.some((name) => !names.includes(name))) {
    const redaction = { ...chosen.redaction, names: [...new Set([...names, ...blobs])] }
    return locate(store, { store: store.path, choice: { ...chosen, redaction } }, task)
  }

  const { finder } = new Redactions([chosen.redaction]).for()
  const bySession = Map.groupBy(rows, (row) => row.session)
  const sessions = sessionsOf(rows).map((id) => ({
    id,
    label: safeLabel(store, id, finder),
    places: [...new Set(bySession.get(id)?.flatMap(({ places }) => places))].sort(),
  }))
  return { chosen, rows, stuck: found.stuck, sessions, elsewhere: sessionsOf(out) }
}

/** Only reads. It refuses what `redact` would. */
export function planRedact(request: RedactRequest, task: Task = UNWATCHED): Promise<RedactPlan> {
  return withStore(request.store, async (store) => {
    const { chosen, rows, sessions } = await locate(store, request, task)
    if (isEmpty(chosen.redaction)) return { chosen, sessions, rows: 0, undoRows: 0, files: [] }
    await (await openGuard(store, request)).require(sessions, 'redact')
    const redactions = new Redactions([chosen.redaction])
    const tick = (): void => task.progress('Looking through the trash', 0, 0)
    const undoRows = readUndoFile(store, (db) => undoRowsHolding(db, redactions, tick).reduce((sum) => sum + 1, 0)) ?? 0
    const files = redactFiles(redactions, task, { write: false }).changed
    return { chosen, sessions, rows: rows.length, undoRows, files }
  })
}

/** It cannot be undone. Once it has begun to write, the next change finishes it if it is stopped. */
export function redact(request: RedactRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, async (workspace): Promise<Outcome> => {
    const { db, store, guard, notes } = workspace
    const { chosen, sessions, elsewhere, ...found } = await locate(store, request, task)
    const { what, redaction } = chosen
    notes.push(...chosen.notes)
    if (isEmpty(redaction)) {
      // An earlier one may have run while OpenCode was open.
      const earlier = selectRedactions(db).findLast(({ state }) => state === 'done')
      if (earlier) await rebuildIfDue(workspace, earlier)
      return { changeId: null, summary: NO_SECRET, ids: [] }
    }
    await guard.require(sessions, 'redact')
    workspace.prepare({ snapshot: false })
    rememberRedaction(db, redaction)

    const { files, unscrubbed, isWhole } = await carryOut(workspace, redaction, found).catch((error) => {
      notes.push('The redaction was stopped part of the way. The next change to this store finishes it.')
      throw error
    })
    setRedactionState(db, redaction, 'done')
    const leftovers = await leftoverNotes(store, redaction, task)
    if (!(await rebuildIfDue(workspace, redaction))) notes.push(...unscrubbed)
    notes.push(...holderNotes(elsewhere.map((name) => ({ kind: 'outside', name }))), ...leftovers)
    const summary = `Redacted ${what} in ${plural(sessions.length, 'session')} and ${plural(files.length, 'file')}.`
    return { changeId: null, summary, ids: sessions.map(({ id }) => id), ...(!isWhole && { incomplete: true }) }
  })
}

/** Clears the unused space of a store that is too large to rewrite in place. Afterwards the workspace's store is not to be used. */
async function rebuildIfDue(workspace: Workspace, redaction: Redaction): Promise<boolean> {
  const { db, store, notes } = workspace
  if (!fs.existsSync(unscrubbedFlagFile(store.path)) || otherHolders(store.path)?.length) return false
  const start = Date.now()
  setRedactionState(db, redaction, 'rebuilding')
  try {
    await rebuildUnchanged(workspace)
    return true
  } catch (error) {
    if (!(error instanceof UserError || isSqliteFault(error, 'full', 'corrupt'))) throw error
    notes.push(`The store could not be rebuilt: ${describeError(error)}`)
    return false
  } finally {
    removeOldFilesSince(store.path, start)
    setRedactionState(db, redaction, 'done')
  }
}
