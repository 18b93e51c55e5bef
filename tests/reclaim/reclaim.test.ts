import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { describe, expect, test } from 'vitest'
import { deleteSessions } from '../../src/changes/delete.ts'
import { undelete } from '../../src/changes/undelete.ts'
import { planReclaim } from '../../src/maintenance/reclaim/plan.ts'
import { reclaim } from '../../src/maintenance/reclaim/reclaim.ts'
import { listStranded } from '../../src/maintenance/recovery/stranded.ts'
import { exportSessions } from '../../src/transcript/export.ts'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, dumpTables, idOf, KINDS, sql } from '../support/stores.ts'
import { addFreePages, orphan, soundness, strays } from './litter.ts'

const SOUND = [{ integrity_check: 'ok' }]
const EVERYTHING = { events: true, v1Tables: true }

async function exportsOf(store, name) {
  const { files } = await exportSessions({ store, all: true, out: join(home(), name) })
  return Object.fromEntries(files.map(({ id, path }) => [id, readFileSync(path, 'utf8')]))
}

describe.each(KINDS)('%s', (kind) => {
  test('with only free pages to give back, every row stays, and the old file is the way back', async () => {
    const store = copyFixture(kind)
    addFreePages(store)
    const before = dumpTables(store)
    const { backup, beforeBytes, afterBytes } = await reclaim({ store })
    expect(beforeBytes - afterBytes).toBeGreaterThanOrEqual(2_000_000)
    expect(dumpTables(store)).toEqual(before)
    expect(dumpTables(backup!.path)).toEqual(before)
    expect(strays(store)).toEqual([])
    expect(await reclaim({ store })).toMatchObject({ backup: null, summary: 'There is nothing to reclaim.' })
  })

  test('with every choice, the file is sound, a gone session leaves no trace, and every export is unchanged', async () => {
    const store = copyFixture(kind)
    const gone = orphan(store, 'Fix the greeting typo')
    if (kind === 'migrated') sql(store, 'DELETE FROM session WHERE id = ?', gone)
    const before = await exportsOf(store, 'before')
    await reclaim({ store, ...EVERYTHING })
    expect(readFileSync(store, 'latin1')).not.toContain(gone)
    expect(soundness(store)).toEqual(SOUND)
    expect(Object.keys(before).length).toBeGreaterThan(8)
    expect(await exportsOf(store, 'after')).toEqual(before)
  })

  test('a session in the trash comes back whole afterwards', async () => {
    const store = copyFixture(kind)
    const id = idOf(store, kind === 'v2' ? 'Скриншот' : 'Screenshot')
    const before = await exportsOf(store, 'before')
    await deleteSessions({ store, ids: [id] })
    addFreePages(store)
    await reclaim({ store, ...EVERYTHING })
    await undelete({ store, ids: [id] })
    expect(soundness(store)).toEqual(SOUND)
    expect(await exportsOf(store, 'after')).toEqual(before)
  })
})

test("kept sessions' events go only when asked, and their counters never", async () => {
  const store = copyFixture('v1')
  const gone = orphan(store, 'Old spike')
  const others = (table) => sql(store, `SELECT * FROM ${table} WHERE aggregate_id != ?`, gone)
  const [events, counters] = [others('event'), others('event_sequence')]
  await reclaim({ store })
  expect(sql(store, 'SELECT * FROM event')).toEqual(events)
  expect((await planReclaim({ store, events: true })).lines.join('\n')).toMatch(/Goes: the event log.*no longer replay/)
  await reclaim({ store, events: true })
  expect(sql(store, `SELECT * FROM event WHERE aggregate_id GLOB 'ses*'`)).toEqual([])
  expect(sql(store, 'SELECT * FROM event_sequence')).toEqual(counters)
})

test('stranded sessions outlive the v1 tables', async () => {
  const store = copyFixture('migrated')
  orphan(store, 'Survey the repo')
  const stranded = async () => (await listStranded({ store })).sessions.filter(({ source }) => source.store === store)
  const before = await stranded()
  expect(before).toHaveLength(2)
  await reclaim({ store, ...EVERYTHING })
  expect(await stranded()).toEqual(before)
  expect(sql(store, 'SELECT title FROM session ORDER BY title').map(({ title }) => title)).toEqual([
    'Delegate a survey',
    'Generated title',
    'Survey the repo (@general subagent)',
  ])
})

test('the v1 tables stay while the migration is unfinished', async () => {
  const store = copyFixture('migrated')
  sql(store, `UPDATE kv SET value = '{"phase":"sessions"}'`)
  expect(await planReclaim({ store, v1Tables: true })).toMatchObject({ worthwhile: false, choices: { v1Tables: 0 } })
})

test('an image goes only if no session refers or links to it', async () => {
  const store = copyFixture('v2')
  const linked = sql(store, 'SELECT hash FROM blob ORDER BY hash')
  sql(store, `INSERT INTO blob VALUES ('unused', 'image/png', 1, 1, 1, x'00', 0)`)
  sql(store, 'DELETE FROM blob_ref')
  await reclaim({ store })
  expect(sql(store, 'SELECT hash FROM blob ORDER BY hash')).toEqual(linked)
})

test("what we do not know is kept, with the file's mode and settings", async () => {
  const store = copyFixture('v1')
  const db = new DatabaseSync(store)
  db.exec(`
    PRAGMA journal_mode = DELETE; PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; VACUUM; PRAGMA journal_mode = WAL;
    PRAGMA user_version = 7; PRAGMA application_id = 42;
    ALTER TABLE message ADD COLUMN mood TEXT DEFAULT 'calm'; UPDATE message SET mood = 'odd' WHERE rowid % 2;
    CREATE TABLE "a note" (id INTEGER PRIMARY KEY AUTOINCREMENT, body, size AS (length(body)) STORED, part REFERENCES part (id));
    INSERT INTO "a note" (id, body, part) SELECT 3, x'00ff', min(id) FROM part;
    INSERT INTO "a note" (id) VALUES (9); DELETE FROM "a note" WHERE id = 9;
    CREATE TABLE loose (value); WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4001) INSERT INTO loose SELECT i % 3 FROM n;
    INSERT INTO loose (rowid, value) VALUES (-5, 1.5), (9223372036854775807, NULL);
    CREATE TABLE pairs (a, b, PRIMARY KEY (a, b)) WITHOUT ROWID; INSERT INTO pairs VALUES (1, 'x');
    CREATE INDEX moods ON message (lower(mood)) WHERE mood != 'calm';
    CREATE VIEW titles AS SELECT title FROM session;
    CREATE VIRTUAL TABLE words USING fts5(body); INSERT INTO words VALUES ('still findable');
    CREATE TRIGGER noisy AFTER INSERT ON message BEGIN INSERT INTO words VALUES (new.id); END;
    ANALYZE`)
  db.close()
  orphan(store, 'Plain chat')
  addFreePages(store)
  chmodSync(store, 0o640)
  const state = () => ({
    rows: dumpTables(store),
    schema: sql(store, 'SELECT type, name, sql FROM sqlite_schema ORDER BY name'),
    rowids: sql(store, 'SELECT CAST(rowid AS TEXT) FROM loose'),
    settings: ['page_size', 'auto_vacuum', 'user_version', 'application_id', 'journal_mode'].map((name) =>
      sql(store, `PRAGMA ${name}`),
    ),
    mode: statSync(store).mode,
  })
  const before = state()
  const { backup } = await reclaim({ store })
  expect(state()).toEqual(before)
  expect(sql(store, `SELECT body FROM words('findable')`)).toHaveLength(1)
  expect(statSync(backup!.path).mode & 0o777).toBe(0o600)
})

test('the command changes nothing unasked, and reports bytes as freed only once the old file is gone', () => {
  const store = copyFixture('v1')
  addFreePages(store)
  const before = readFileSync(store)
  expect(cli('reclaim', '--dry-run', '--yes')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/free pages.*Stays: the event log/s),
  })
  expect(cli('reclaim')).toMatchObject({ status: 1, stderr: expect.stringContaining('--yes') })
  expect(readFileSync(store).equals(before)).toBe(true)

  const { backup, summary } = cliJson('reclaim', '--yes')
  expect(summary).toContain('No space is freed')
  expect(cli('reclaim', '--drop-backup').status).toBe(1)
  expect(cli('reclaim', '--drop-backup', '--dry-run').stdout).toContain('Goes for good')
  expect(existsSync(backup.path)).toBe(true)
  expect(cliJson('reclaim', '--drop-backup', '--yes').freedBytes).toBe(before.length)

  const size = statSync(store).size
  expect(cliJson('reclaim', '--events', '--drop-backup', '--yes').freedBytes).toBe(size - statSync(store).size)
  expect(readdirSync(join(backup.path, '..'))).toEqual([])
})
