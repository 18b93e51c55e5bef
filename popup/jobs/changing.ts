// The jobs of the thread that makes changes.
export { archive, restore } from '../../src/changes/archive.ts'
export { rename } from '../../src/changes/rename.ts'
export { deleteSessions, planDelete } from '../../src/changes/trash/delete.ts'
export { emptyTrash } from '../../src/changes/trash/erase.ts'
export { undelete } from '../../src/changes/trash/undelete.ts'
export { undo } from '../../src/changes/undo.ts'
