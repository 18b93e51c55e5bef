// Undoes what came in. Whatever leaves the store goes to the trash.
import { type Named, nameOf } from '../model/naming.ts'
import type { Session } from '../model/session.ts'
import { countMessages } from '../opencode/messages/conversation.ts'
import { writeValues } from '../opencode/rows/edit.ts'
import { messagesWritten, retractionSteps } from '../opencode/rows/extend.ts'
import { findSession } from '../opencode/sessions/lookup.ts'
import { outermost, treeIds } from '../opencode/sessions/tree.ts'
import { forgetExtension, type RecordedExtension, recordedExtensions } from '../state/extensions.ts'
import { type Change, changedTrees } from '../state/history.ts'
import { dropEntries, setEntryState, versionsInTrash } from '../state/trash.ts'
import { deleteTrees, saveToTrash } from './delete.ts'
import { continuedTest } from './trash/extend.ts'
import { type Affected, UndoConflict, type Workspace } from './workspace/workspace.ts'

/** It may find its work done: by an undo that was killed and has just been finished, or by hand. */
export async function takeOut(workspace: Workspace, change: Change): Promise<Affected & { extended: Named[] }> {
  const { db, store } = workspace
  const continued = (session: Session): UndoConflict =>
    new UndoConflict(change.kind, nameOf(session), 'it has been continued since')
  const trees = changedTrees(db, change.id)
  const extensions = recordedExtensions(db, change.id).flatMap((extension) => {
    const session = findSession(store, extension.id)
    if (session && continuedTest(store, extension)()) throw continued(session)
    return session ? { ...extension, session } : []
  })
  const arrived = new Set(trees.map(({ id }) => id))
  const adopted = trees.flatMap((tree) => tree.adopted ?? []).flatMap((id) => findSession(store, id) ?? [])
  const kept = adopted.filter(({ id }) => !arrived.has(id))
  // What has a record of its own is judged by that.
  const apart = new Set([...arrived, ...adopted.map(({ id }) => id)])
  const ownMembers = (top: string): string[] => {
    const tree = treeIds(store, top)
    const others = new Set(tree.filter((id) => id !== top && apart.has(id)).flatMap((id) => treeIds(store, id)))
    return tree.filter((id) => !others.has(id))
  }
  // One change can add a session and then extend it, from a second source.
  const gains = new Map(extensions.map(({ id, changes }) => [id, messagesWritten(changes).length]))
  const gained = (ids: string[]): number => ids.reduce((sum, id) => sum + (gains.get(id) ?? 0), 0)
  const added = trees.flatMap(({ id, messages }) => {
    const session = findSession(store, id)
    if (session && countMessages(store, ownMembers(id)) - gained(ownMembers(id)) > messages) throw continued(session)
    return session ?? []
  })
  if (added.length + extensions.length === 0)
    return { sessions: trees.flatMap(({ id }) => versionsInTrash(db, id).slice(0, 1)), extended: [] }

  const leaving = new Set(added.flatMap(({ id }) => ownMembers(id)))
  const staying = extensions.filter(({ id }) => !leaving.has(id))
  const extended = outermost(
    store,
    staying.map(({ session }) => session),
  )
  const saved = await shorten(workspace, change, extended, staying)
  if (added.length === 0) return { sessions: extended, extended }

  const { ids, incomplete } = await sparing(workspace, kept, () => deleteTrees(workspace, added, 'unrecorded'))
  // A sub-agent that came with an extension is in the trash already, in the longer version of its parent.
  const savedTwice = ids.filter((id) => saved.has(id)).flatMap((id) => versionsInTrash(db, id).slice(0, 1))
  dropEntries(db, savedTwice)
  const deleted = new Set(ids).difference(saved)
  return { sessions: [...extended, ...added.filter(({ id }) => deleted.has(id))], extended, incomplete }
}

/** A delete takes a session's sub-agents, so those that are to stay stand alone for as long as it runs. */
async function sparing<Result>(
  { db, store }: Workspace,
  kept: Session[],
  work: () => Promise<Result>,
): Promise<Result> {
  const setParents = (parentOf: (session: Session) => string | null): void => {
    if (kept.length === 0) return
    db.write(() => {
      for (const session of kept) writeValues(store, session.id, [['parent_id', parentOf(session)]])
    })
  }
  setParents(() => null)
  try {
    return await work()
  } finally {
    setParents(({ parentId }) => parentId)
  }
}

/** Saves the trees as they are now, which may be their last copy, and gives the sessions in them. */
async function shorten(
  workspace: Workspace,
  change: Change,
  roots: Session[],
  extensions: (RecordedExtension & { session: Session })[],
): Promise<Set<string>> {
  const { db, store, guard, writer } = workspace
  if (roots.length === 0) return new Set()
  await guard.require(roots, 'shorten')
  workspace.prepare()
  const entries = db.transaction(() => {
    const saved = saveToTrash(workspace, roots, false)
    setEntryState(db, saved, 'deleted')
    return saved
  })
  for (const extension of extensions) {
    const { id, session, changes } = extension
    const isContinued = continuedTest(store, extension)
    await writer.run(retractionSteps(store, id, changes), () => {
      guard.check([session], 'shorten')
      if (isContinued()) throw new UndoConflict(change.kind, nameOf(session), 'it has been continued since')
    })
    workspace.unannounced = true
    forgetExtension(db, change.id, id)
  }
  return new Set(entries.flatMap(({ members }) => members))
}
