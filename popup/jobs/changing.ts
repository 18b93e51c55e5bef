// The jobs of the thread that makes changes.
import { withStore } from '../../src/opencode/store.ts'

export { archive, restore } from '../../src/changes/archive.ts'
export { clean, planClean } from '../../src/changes/clean.ts'
export { deleteSessions, emptyTrash, planDelete } from '../../src/changes/delete.ts'
export { fork } from '../../src/changes/fork.ts'
export { missingFolders } from '../../src/changes/missing-folders.ts'
export { move, planMove } from '../../src/changes/move.ts'
export { pin, unpin } from '../../src/changes/pins.ts'
export { planTitles, rename, renameUntitled } from '../../src/changes/rename.ts'
export { tag } from '../../src/changes/tags.ts'
export { undelete } from '../../src/changes/undelete.ts'
export { undo } from '../../src/changes/undo.ts'
export { readItems } from './stored-items.ts'

export function sessionOfMessage({ store, id }: { store: string; id: string }): Promise<string | undefined> {
  return withStore(store, ({ reader }) => reader.locate(id)?.sessionId)
}
