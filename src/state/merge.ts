// Joins two state folders of one store, as there are once it has been used under two paths.
import { basename, join } from 'node:path'
import { COPY_PREFIX, ensureCopyTable } from '../sqlite/copies.ts'
import { Database } from '../sqlite/database.ts'
import { Schema } from '../sqlite/schema.ts'
import { columnList, quote } from '../sqlite/sql.ts'
import { fs } from '../support/builtins.ts'
import { number } from '../support/narrow.ts'
import { BACKUPS, SNAPSHOTS, UNDO_FILE } from '../support/paths.ts'
import { fileSize, listFolder, makePrivateDir } from '../support/private-files.ts'
import { attachMigrated } from './undo-format.ts'

/** Moves all that `former` holds into `folder`, and removes it. */
export function mergeFolders(folder: string, former: string): void {
  for (const snapshot of listFolder(join(former, SNAPSHOTS)))
    fs.renameSync(snapshot, join(makePrivateDir(join(folder, SNAPSHOTS)), basename(snapshot)))
  if (fileSize(join(former, UNDO_FILE)) > 0) mergeUndoFiles(join(folder, UNDO_FILE), join(former, UNDO_FILE))
  if (fs.existsSync(join(former, BACKUPS)) && !fs.existsSync(join(folder, BACKUPS)))
    fs.renameSync(join(former, BACKUPS), join(folder, BACKUPS))
  fs.rmSync(former, { recursive: true })
}

function mergeUndoFiles(file: string, former: string): void {
  const db = new Database(':memory:', 'write')
  try {
    attachMigrated(db, former)
    db.exec('DETACH undo')
    attachMigrated(db, file)
    db.run('ATTACH ? AS former', former)
    db.transaction(() => copyTables(db))
  } finally {
    db.close()
  }
}

function copyTables(db: Database): void {
  // The former file's changes and trash entries are older, so their numbers move below all others.
  const shift = (table: string): number =>
    Math.min(0, number(db.value(`SELECT min(id) FROM undo.${table}`))) -
    number(db.value(`SELECT max(id) + 1 FROM former.${table}`))
  const [changes, entries] = [shift('change'), shift('trash')]
  const schema = new Schema(db, 'former')
  for (const table of schema.tables) {
    const isCopy = table.startsWith(COPY_PREFIX)
    const columns = schema.columnNames(table).filter((name) => name !== '_row')
    const shifts: Record<string, number> = isCopy
      ? { _entry: entries }
      : { change: changes, id: table === 'trash' ? entries : changes }
    const values = columns.map((name) => (name in shifts ? `${name} + ${shifts[name]}` : quote(name)))
    if (isCopy) ensureCopyTable(db, table.slice(COPY_PREFIX.length), columns)
    db.exec(
      `INSERT OR IGNORE INTO undo.${quote(table)} (${columnList(columns)}) SELECT ${values} FROM former.${quote(table)}`,
    )
  }
}
