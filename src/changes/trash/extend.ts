// Extends a session in the store from a longer version of it that is staged in the trash.
import { nameOf } from '../../model/naming.ts'
import { continuation, lastTurnId } from '../../opencode/messages/continuation.ts'
import { messagesWritten, planExtension } from '../../opencode/rows/extend.ts'
import { hasSession } from '../../opencode/sessions/lookup.ts'
import type { Store } from '../../opencode/store.ts'
import { type RecordedExtension, recordExtension } from '../../state/extensions.ts'
import { openTrashed, type TrashEntry } from '../../state/trash.ts'
import { UserError } from '../../support/errors.ts'
import type { Workspace } from '../workspace/workspace.ts'

/** Gives a test of whether the session has a last turn that it had neither before the extension nor from it. */
export function continuedTest(store: Store, { id, lastTurn, changes }: RecordedExtension): () => boolean {
  const known = new Set([lastTurn, ...messagesWritten(changes)])
  return () => !known.has(lastTurnId(store, id))
}

/** Safe to run again. It throws a `UserError` if the session is in use, or is no longer the start of the staged one. */
export async function extendFrom(workspace: Workspace, entry: TrashEntry, changeId: number): Promise<void> {
  const { db, store, guard, writer } = workspace
  const { id } = entry
  const changed = (): UserError => new UserError(`${nameOf(entry)} changed while it was being extended.`)
  // The mark of a running turn was judged before staging. From here on it may be that of a reply which came in.
  const refuseLive = (): void => {
    if ((guard.protections([id]).get(id)?.cause ?? 'claimed') !== 'claimed') guard.check([entry], 'extend')
  }
  await guard.refresh([id])
  const [longer] = openTrashed(store, entry)
  if (!longer) throw changed()
  try {
    const { steps, ...extension } = store.transaction(() => {
      const missing = hasSession(store, id) && continuation(store, longer, id)
      if (!missing) throw changed()
      return { id, lastTurn: lastTurnId(store, id), ...planExtension(store, longer, id, missing) }
    })
    recordExtension(db, changeId, extension)
    const isContinued = continuedTest(store, extension)
    await writer.run(steps, () => {
      refuseLive()
      if (!hasSession(store, id) || isContinued()) throw changed()
    })
    workspace.unannounced = true
  } finally {
    longer.close()
  }
}
