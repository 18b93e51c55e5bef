import { join } from 'node:path'
import { Database } from '../sqlite/database.ts'
import { fs } from '../support/builtins.ts'
import { isSqliteFault } from '../support/errors.ts'
import { optionalText, strings } from '../support/narrow.ts'
import { stateRoot } from '../support/paths.ts'
import { removeDatabase } from '../support/private-files.ts'

/** Paths hold titles, which must not outlive an erased session, so the record keeps only digests. */
export function digest(content: string | Uint8Array): string {
  return process.getBuiltinModule('node:crypto').hash('sha256', content).slice(0, 32)
}

/** Null where there is no such file. */
export function sizeAndTime(path: string): string | null {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false, bigint: true })
  return stats ? `${stats.size}:${stats.mtimeNs}` : null
}

const SET_UP = `
  PRAGMA synchronous = OFF;
  CREATE TABLE IF NOT EXISTS written (owner TEXT, path TEXT, stamp TEXT, version TEXT, PRIMARY KEY (owner, path))
  WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS written_path ON written (path)`

/** Losing the record costs only a suffix on the next file, so it never waits for the disk, and starts anew if damaged. */
function openRecord(path: string): Database {
  const found = Database.own(path)
  try {
    found.exec(SET_UP)
    if (found.value('PRAGMA quick_check(1)') === 'ok') return found
  } catch (error) {
    if (!isSqliteFault(error, 'corrupt', 'notADatabase')) {
      found.close()
      throw error
    }
  }
  found.close()
  removeDatabase(path)
  const fresh = Database.own(path)
  fresh.exec(SET_UP)
  return fresh
}

/** Remembers the files that we wrote, for whom, and as what we left them. */
export class FileRecord {
  readonly #db = openRecord(join(stateRoot(), 'written-files.db'))

  /** Undefined unless the file is ours, for this owner, and as we left it. */
  find(owner: string, path: string): { version: string | null } | undefined {
    const sql = 'SELECT version FROM written WHERE owner = ? AND path = ? AND stamp = ?'
    const row = this.#db.get(sql, digest(owner), digest(path), sizeAndTime(path))
    return row && { version: optionalText(row.version) }
  }

  pathDigests(owner: string): string[] {
    return strings(this.#db.column('SELECT path FROM written WHERE owner = ?', digest(owner)))
  }

  renameOwner(former: string, owner: string): void {
    this.#db.run('UPDATE OR IGNORE written SET owner = ? WHERE owner = ?', digest(owner), digest(former))
  }

  add(owner: string, path: string, version: string | null): void {
    this.#db.run('REPLACE INTO written VALUES (?, ?, ?, ?)', digest(owner), digest(path), sizeAndTime(path), version)
  }

  /** A digest that the files of one owner share. Null unless the file is ours, and as we left it. */
  ownerAt(path: string): string | null {
    const sql = 'SELECT owner FROM written WHERE path = ? AND stamp = ?'
    return optionalText(this.#db.value(sql, digest(path), sizeAndTime(path)))
  }

  /** Renames one of our files. */
  move(from: string, to: string): void {
    this.locked(() => {
      const sql = 'UPDATE OR REPLACE written SET path = ? WHERE path = ? AND stamp = ?'
      this.#db.run(sql, digest(to), digest(from), sizeAndTime(from))
      fs.renameSync(from, to)
    })
  }

  /** Deletes one of our files. */
  remove(path: string): void {
    fs.rmSync(path)
    this.#db.run('DELETE FROM written WHERE path = ?', digest(path))
  }

  /** Keeps two of our processes from taking one name. */
  locked<Result>(work: () => Result): Result {
    return this.#db.write(work)
  }

  close(): void {
    this.#db.close()
  }
}
