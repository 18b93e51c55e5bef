import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { describe, expect, test } from 'vitest'
import { deleteSessions } from '../../src/changes/delete.ts'
import { undo } from '../../src/changes/undo.ts'
import { backUp } from '../../src/maintenance/backup/backup.ts'
import { dropBackups } from '../../src/maintenance/reclaim/old-files.ts'
import { listStranded } from '../../src/maintenance/recovery/stranded.ts'
import { planRepair } from '../../src/maintenance/repair/plan.ts'
import { repair } from '../../src/maintenance/repair/repair.ts'
import { backup } from '../../src/state/snapshots.ts'
import { Random } from '../bench/generate/random.ts'
import { generateStore, vocabulary } from '../bench/generate.ts'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, dumpTables, RELEASES, sessionTable, sql } from '../support/stores.ts'
import { HARMFUL, HARMLESS, overwritePage, pagesOf, textTable } from './damage.ts'

const SEEDS = Array.from({ length: Number(process.env.REPAIR_SEEDS ?? 1) }, (_, index) => index + 1)

/** With free pages that still hold the rows of a deleted session. */
function makeStore(generation) {
  const store = join(process.env.XDG_DATA_HOME, 'opencode/opencode.db')
  mkdirSync(dirname(store), { recursive: true })
  const { typical } = generateStore(store, generation, {
    sessions: 24,
    projects: 1,
    messages: 8,
    toolOutputBytes: 6000,
  })
  using db = new DatabaseSync(store)
  db.prepare(`DELETE FROM ${sessionTable(store)} WHERE id = ?`).run(typical)
  db.prepare('DELETE FROM event_sequence WHERE aggregate_id = ?').run(typical)
  return store
}

/** The rest is bookkeeping that OpenCode works out afresh. */
function history(path) {
  const { session, session_v2, message, part, session_message, project, todo, blob } = dumpTables(path)
  return { session, session_v2, message, part, session_message, project, todo, blob }
}

function expectSound(store) {
  expect(sql(store, 'PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }])
  expect(sql(store, 'PRAGMA foreign_key_check')).toEqual([])
  expect(sql(store, 'PRAGMA journal_mode')).toEqual([{ journal_mode: 'wal' }])
}

describe.each(['v2', 'v1'].flatMap((generation) => SEEDS.map((seed) => [generation, seed])))(
  '%s, seed %i',
  (generation, seed) => {
    test.each(Object.keys(HARMLESS))('nothing is lost with %s', async (kind) => {
      const store = makeStore(generation)
      const [before, objects] = [history(store), sql(store, 'SELECT name FROM sqlite_schema ORDER BY 1')]
      const migrations = sql(store, 'SELECT id FROM migration ORDER BY 1')
      HARMLESS[kind](store, new Random(seed))
      const damaged = readFileSync(store)
      expect((await planRepair({ store })).faults[0].kind).toBe('damaged-pages')

      const { salvaged } = await repair({ store })
      expectSound(store)
      expect(history(store)).toEqual(before)
      expect(sql(store, 'SELECT name FROM sqlite_schema ORDER BY 1')).toEqual(objects)
      expect(sql(store, 'SELECT id FROM migration ORDER BY 1')).toEqual(migrations)
      expect(salvaged.losses).toEqual([])
      expect(readFileSync(salvaged.oldFile.path).subarray(100).equals(damaged.subarray(100))).toBe(true)
      await dropBackups({ store })
      expect(existsSync(salvaged.oldFile.path)).toBe(true)
    })

    test.each(Object.keys(HARMFUL))('all that is lost with %s is named, and the rest is as it was', async (kind) => {
      const store = makeStore(generation)
      const before = history(store)
      HARMFUL[kind](store, new Random(seed))
      const { salvaged, notes } = await repair({ store })
      expectSound(store)
      expect((await planRepair({ store })).faults.filter(({ kind }) => kind !== 'unlisted')).toEqual([])

      const after = new Set(Object.values(history(store)).flat())
      const changed = Object.values(before)
        .flat()
        .filter((row) => !after.has(row))
      const named = new Set(salvaged.losses.map(({ id }) => id))
      expect(changed.length).toBeGreaterThan(0)
      if (kind === 'a truncated file') expect(changed.length).toBeLessThan(after.size / 2)
      else expect(changed.map((row) => JSON.parse(row).id).filter((id) => !named.has(id))).toEqual([])
      for (const { session } of salvaged.losses) expect(notes.join()).toContain(session)
    })

    test.each(Object.keys(HARMFUL).slice(0, -1))('a snapshot fills the gap of %s', async (kind) => {
      const store = makeStore(generation)
      const before = history(store)
      await backup({ store })
      HARMFUL[kind](store, new Random(seed))
      const { notes } = await repair({ store })
      expect(history(store)).toEqual(before)
      expect(notes[0]).toContain('filled in from')
    })

    test.each(['an interior page', 'an index page', ...Object.keys(HARMFUL)])('reading goes on past %s', (kind) => {
      const store = makeStore(generation)
      const sessions = sql(store, `SELECT id FROM ${sessionTable(store)}`).length
      ;({ ...HARMLESS, ...HARMFUL })[kind](store, new Random(seed))
      const run = (...args) => {
        const result = cli(...args)
        expect(result.status, `${args}: ${result.stderr}`).toBe(0)
        return result
      }
      const exported = run('export', '--all', '--json', '--out', join(home(), 'out'))
      const { files } = JSON.parse(exported.stdout)
      expect(files.length).toBeGreaterThan(sessions / 2)
      for (const { path } of files) JSON.parse(readFileSync(path, 'utf8'))
      if (files.length < sessions || kind.includes('leaf')) expect(exported.stderr).toContain('damaged page')
      const searched = run('-s', vocabulary(1).words[5])
      if (kind === 'a leaf') expect(searched.stdout + searched.stderr).toContain('unreadable')
      for (const report of ['stats', 'usage', 'disk']) run(report)

      const target = copyFixture(generation, join(home(), 'new/opencode.db'))
      const had = sql(target, `SELECT id FROM ${sessionTable(target)}`).length
      const { status, stderr } = cli('recover', '--all', '--from', store, '--db', target)
      const isSessionHurt = kind in HARMFUL && kind !== 'the projects'
      expect([status, stderr]).toEqual([isSessionHurt ? 1 : 0, expect.stringContaining('has damaged pages')])
      const gained = sql(target, `SELECT id FROM ${sessionTable(target)}`).length - had
      expect(gained).toBeGreaterThanOrEqual(kind === 'a truncated file' ? sessions / 2 : sessions)
    })
  },
)

describe.each(['v2', 'v1'])('%s with a backup folder', (generation) => {
  test.each(['a leaf', 'a leaf of sessions', 'an overflow page'])(
    'it fills the gap of %s, though a backup ran since',
    async (kind) => {
      const store = makeStore(generation)
      const [before, folder] = [history(store), join(home(), 'backups')]
      await backUp({ store, folder })
      HARMFUL[kind](store, new Random(2))
      await backUp({ store, folder })
      expect((await repair({ store })).notes[0]).toContain('filled in from backups')
      expect(history(store)).toEqual(before)
    },
  )

  test('it fills in the sessions that a truncated file still has', async () => {
    const store = makeStore(generation)
    const rows = () => sql(store, `SELECT * FROM ${textTable(store)} ORDER BY id`)
    const before = rows()
    await backUp({ store, folder: join(home(), 'backups') })
    HARMFUL['a truncated file'](store, new Random(2))
    // In v2 an index happens to lie before the cut.
    expect((await repair({ store })).notes.join()).toContain(generation === 'v1' ? 'more may be missing' : 'filled in')
    const left = sql(store, `SELECT id FROM ${sessionTable(store)}`).map(({ id }) => id)
    expect(rows()).toEqual(before.filter(({ session_id }) => left.includes(session_id)))
    expectSound(store)
  })

  test('the next backup sees a repair, and its undo', async () => {
    const request = { store: makeStore(generation), folder: join(home(), 'backups') }
    sql(request.store, `UPDATE ${textTable(request.store)} SET data = '{"text' WHERE rowid % 50 = 0`)
    await backUp(request)
    const { ids } = await repair(request)
    expect(ids.length).toBeGreaterThan(0)
    expect((await backUp(request)).written).toBe(ids.length)
    await undo(request)
    expect((await backUp(request)).written).toBe(ids.length)
  })

  test('what a salvage lost is found in a backup that was out of reach then', async () => {
    const [store, folder] = [makeStore(generation), join(home(), 'backups')]
    await backUp({ store, folder })
    renameSync(folder, `${folder}-away`)
    HARMFUL['a leaf'](store, new Random(2))
    const { losses } = (await repair({ store })).salvaged
    renameSync(`${folder}-away`, folder)
    expect((await listStranded({ store, from: folder })).sessions).not.toEqual([])
    expect((await backUp({ store, folder })).written).toBe(new Set(losses.map(({ session }) => session)).size)
  })

  test('it has the sound copy of a broken row', async () => {
    const store = makeStore(generation)
    const before = history(store)
    await backUp({ store, folder: join(home(), 'backups') })
    sql(store, `UPDATE ${textTable(store)} SET data = x'00ff' WHERE rowid % 50 = 0`)
    expect((await repair({ store })).ids.length).toBeGreaterThan(0)
    expect(history(store)).toEqual(before)
  })
})

test.each(['a leaf', 'the header'])('what is only in the write-ahead log survives damage to %s', async (where) => {
  const live = copyFixture('v2', join(home(), 'live/opencode.db'))
  const [page] = where === 'a leaf' ? pagesOf(live, 'session_message', 'leaf') : [1]
  const store = join(home(), 'opencode.db')
  {
    using db = new DatabaseSync(live)
    db.exec(`UPDATE session_v2 SET slug = 'in-the-log'`)
    for (const suffix of ['', '-wal']) copyFileSync(live + suffix, store + suffix)
  }
  overwritePage(store, page)
  const { salvaged } = await repair({ store })
  expect(sql(store, 'SELECT DISTINCT slug FROM session_v2')).toEqual([{ slug: 'in-the-log' }])
  expect(readFileSync(salvaged.oldFile.path).includes('in-the-log')).toBe(true)
})

test('the command shows the damage, changes nothing unasked, and refuses a store that is open', async () => {
  const store = makeStore('v2')
  const out = join(home(), 'out')
  const earlier = cliJson('export', '--all', '--out', out).files.map(({ path }) => [path, readFileSync(path, 'utf8')])
  HARMFUL['a leaf'](store, new Random(1))
  const damaged = readFileSync(store)

  expect(cli('export', '--all', '--out', out).stderr).toContain('its earlier file was left as it is')
  for (const [path, content] of earlier) expect(readFileSync(path, 'utf8')).toBe(content)
  expect(cli('doctor').stdout).toContain('not checked')
  expect(cli('doctor', '--deep')).toMatchObject({ status: 1, stdout: expect.stringContaining('cannot be read now') })
  expect(cli('repair', '--dry-run')).toMatchObject({ status: 0, stdout: expect.stringContaining('damaged pages') })
  expect(cli('repair').stderr).toContain('add --yes')
  {
    using db = new DatabaseSync(store, { readOnly: true })
    db.exec('SELECT 1 FROM project')
    expect(cli('repair', '--yes').stderr).toContain('Another program has the store open')
  }
  expect(readFileSync(store).equals(damaged)).toBe(true)
  expect(cliJson('repair', '--yes').salvaged.losses.length).toBeGreaterThan(0)
  expect(cliJson('doctor', '--deep').faults).toEqual([])
})

test.each(['a leaf', 'the first page'])(
  'the old file with damage to %s is named by an erase, and never dropped',
  async (kind) => {
    const store = makeStore('v2')
    ;({ ...HARMLESS, ...HARMFUL })[kind](store, new Random(1))
    const { path } = (await repair({ store })).salvaged.oldFile
    const [{ id }] = sql(store, 'SELECT id FROM session_v2')
    expect((await deleteSessions({ store, ids: [id], permanent: true })).notes.join()).toContain('-damaged.db')

    // So it is named if the repair is killed just after the swap, or the snapshots are on another disk.
    renameSync(path, `${store}.2026-01-01T00-00-00-000Z.reclaim-old`)
    await expect(dropBackups({ store })).rejects.toThrow('may hold the only copy')
  },
)

test.each([...RELEASES, 'migrated'])('a store of %s loses nothing with its first page', async (release) => {
  const store = copyFixture(release)
  const before = dumpTables(store)
  overwritePage(store, 1)
  await repair({ store })
  expect(dumpTables(store)).toEqual(before)
})

test('lost definitions of an older release come from a snapshot, and without one nothing is changed', async () => {
  const store = copyFixture('1.15.13')
  const [before, copy] = [dumpTables(store), copyFixture('1.15.13', join(home(), 'copy.db'))]
  overwritePage(store, pagesOf(store, 'sqlite_schema', 'leaf')[0])
  const damaged = readFileSync(store)
  await expect(repair({ store })).rejects.toThrow('lost the definitions')
  expect(readFileSync(store).equals(damaged)).toBe(true)
  await repair({ store, from: copy })
  expect(dumpTables(store)).toEqual(before)
})

test('a row over the limit of what is parsed is mended, and comes back whole', async () => {
  const store = copyFixture('v1')
  const diffs = `json_array(json_object('file', 'log', 'patch', hex(zeroblob(55e6))))`
  sql(store, `UPDATE message SET data = json_set(data, '$.summary.diffs', ${diffs}) WHERE rowid = 1`)
  const size = () => sql(store, 'SELECT length(data) AS size FROM message WHERE rowid = 1')[0].size
  const before = size()
  await repair({ store })
  expect(size()).toBeLessThan(1000)
  await undo({ store })
  expect(size()).toBe(before)
})

test('a repair is not undone over what has been written since', async () => {
  const store = copyFixture('v2')
  sql(store, `UPDATE session_v2 SET metadata = '{' WHERE rowid = 1`)
  await repair({ store })
  sql(store, `UPDATE session_v2 SET metadata = '{"new":1}' WHERE rowid = 1`)
  await expect(undo({ store })).rejects.toThrow('changed or deleted since')
})

test('a file that never was a store is left alone', async () => {
  const store = join(home(), 'notes.db')
  copyFileSync(import.meta.filename, store)
  await expect(repair({ store })).rejects.toThrow('not a database')
})
