// The report cache: a SQLite file that any number of processes may share.

import { dirname, join } from 'node:path'
import type { Database } from '../../sqlite/database.ts'
import { fs } from '../../support/builtins.ts'
import { UserError } from '../../support/errors.ts'
import { cacheDir } from '../../support/paths.ts'
import { removeDatabase } from '../../support/private-files.ts'

/** Raise this whenever a digest would come out differently. */
const FORMAT = 4

export const SPEND_COLUMNS = ['steps', 'cost', 'input', 'output', 'reasoning', 'cache_read', 'cache_write']

// `total` and `spend` are the sums of the bundles' shares, so a report reads little however large the store is.
const TABLES = `
  CREATE TABLE state (mark TEXT, zone TEXT, ownerless_messages INTEGER);
  CREATE TABLE member (session TEXT PRIMARY KEY, stamp INTEGER, rows INTEGER NOT NULL, bundle INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE bundle (
    id INTEGER PRIMARY KEY, first NOT NULL, last NOT NULL, rows INTEGER NOT NULL, problems TEXT,
    sessions TEXT NOT NULL, spend TEXT NOT NULL, counts TEXT NOT NULL);
  CREATE INDEX bundle_span ON bundle (last, first, rows);
  CREATE INDEX bundle_problems ON bundle (id) WHERE problems IS NOT NULL;
  CREATE TABLE total (measure TEXT, name TEXT, count NOT NULL, PRIMARY KEY (measure, name)) WITHOUT ROWID;
  CREATE TABLE spend (
    axis TEXT, key TEXT, project TEXT, directory TEXT, ${SPEND_COLUMNS.join(', ')},
    PRIMARY KEY (axis, key, project, directory)) WITHOUT ROWID;
  INSERT INTO state VALUES (NULL, NULL, NULL);
  PRAGMA user_version = ${FORMAT}`

export function reportCachePath(storePath: string): string {
  return join(cacheDir(storePath), 'reports.db')
}

export function removeCache(path: string): void {
  // A cache of format 3 has finished reports beside it, titles and all.
  fs.rmSync(join(dirname(path), 'last-reports'), { recursive: true, force: true })
  removeDatabase(path)
}

export function prepareCache(cache: Database): void {
  cache.exec('PRAGMA secure_delete = ON')
  const format = (): unknown => cache.value('PRAGMA user_version')
  if (format() === 0) cache.write(() => format() === 0 && cache.exec(TABLES))
  if (format() !== FORMAT) throw new UserError('The report cache is of another version.')
}
