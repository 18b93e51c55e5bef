import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { afterEach, expect, test, vi } from 'vitest'
import { deleteSessions } from '../../src/changes/delete.ts'
import { dropBackups } from '../../src/maintenance/reclaim/old-files.ts'
import { planReclaim } from '../../src/maintenance/reclaim/plan.ts'
import { reclaim } from '../../src/maintenance/reclaim/reclaim.ts'
import { listOldFiles } from '../../src/state/snapshots.ts'
import { undoPath } from '../../src/support/paths.ts'
import { CLI } from '../support/cli.ts'
import { home, REPO } from '../support/home.ts'
import { copyFixture, dumpTables, idOf, sessionRow, sql } from '../support/stores.ts'
import { addFreePages, soundness, strays } from './litter.ts'

afterEach(() => vi.restoreAllMocks())

function bloated(path?: string) {
  const store = copyFixture('v2', path)
  addFreePages(store, 5_000_000)
  return store
}

/** A task that does something the first time that a stage is reached. */
function at(stage, act) {
  let done = false
  const progress = (label) => {
    if (label !== stage || done) return
    done = true
    act()
  }
  return { progress, emit() {} }
}

const KILLED_AT_STEP = `
  import fs from 'node:fs'
  import { reclaim } from '${REPO}/src/maintenance/reclaim/reclaim.ts'
  const [store, last] = process.argv.slice(2)
  let steps = 0
  const step = () => ++steps === Number(last) && process.kill(process.pid, 'SIGKILL')
  for (const name of ['linkSync', 'renameSync', 'fsyncSync', 'chmodSync']) {
    const real = fs[name]
    fs[name] = (...words) => (step(), real(...words))
  }
  const stages = new Set()
  await reclaim({ store }, { progress: (label) => stages.has(label) || (stages.add(label), step()) })`

test('killed at any step, it leaves a whole store, and the next run finishes and tidies up', async () => {
  const script = join(home(), 'killed.mjs')
  fs.writeFileSync(script, KILLED_AT_STEP)
  const outcomes = new Set()
  for (let step = 1; ; step++) {
    const store = bloated(join(home(), `store-${step}/opencode.db`))
    const rows = dumpTables(store)
    const { signal, status, stderr } = spawnSync(process.execPath, [script, store, String(step)], { encoding: 'utf8' })
    if (!signal) {
      expect(status, stderr).toBe(0)
      break
    }
    expect(soundness(store)).toEqual([{ integrity_check: 'ok' }])
    expect(dumpTables(store)).toEqual(rows)
    const swapped = fs.statSync(store).size < 5_000_000
    outcomes.add(swapped)
    expect(listOldFiles(store).map(({ path }) => dumpTables(path))).toEqual(swapped ? [rows] : [])

    await reclaim({ store })
    expect((await dropBackups({ store })).freedBytes).toBeGreaterThan(5_000_000)
    expect(dumpTables(store)).toEqual(rows)
    expect(strays(store)).toEqual([])
  }
  expect(outcomes.size).toBe(2)
}, 120_000)

test.each(['Copying', 'Checking the new file', 'Swapping the files'])(
  'a write during "%s" is kept, and the reclaim given up',
  async (stage) => {
    const store = bloated()
    const id = idOf(store, 'Plain chat')
    const write = () => sql(store, `UPDATE session_v2 SET title = 'Written meanwhile' WHERE id = ?`, id)
    await expect(reclaim({ store }, at(stage, write))).rejects.toThrow(/written to while/)
    expect(sessionRow(store, id)!.title).toBe('Written meanwhile')
    expect(sql(store, 'PRAGMA journal_mode')).toEqual([{ journal_mode: 'wal' }])
    expect([...strays(store), ...listOldFiles(store)]).toEqual([])
  },
)

test('it refuses while a connection is open, even an idle reader in this process', async () => {
  const store = bloated()
  using reader = new DatabaseSync(store, { readOnly: true })
  reader.exec('SELECT * FROM project')
  await expect(reclaim({ store })).rejects.toThrow(/has the store open/)
})

test('it refuses while a process has the file open without having read it', async () => {
  const store = bloated()
  const holder = spawn(process.execPath, [
    '-e',
    `fs.openSync(${JSON.stringify(store)}); console.log(); process.stdin.resume()`,
  ])
  try {
    await once(holder.stdout, 'data')
    expect((await planReclaim({ store })).blocker).toContain(`process ${holder.pid}`)
    await expect(reclaim({ store })).rejects.toThrow(`process ${holder.pid}`)
  } finally {
    holder.kill()
  }
})

test('a program that opens the old file at the last moment is locked out of it', async () => {
  const store = bloated()
  const opened = join(home(), 'opened')
  const latecomer = `
    const db = new (require('node:sqlite').DatabaseSync)(${JSON.stringify(store)}, { timeout: 1000 })
    fs.writeFileSync(${JSON.stringify(opened)}, '')
    try { db.exec('SELECT * FROM project') } catch (error) { process.exit(error.errcode) }`
  let exit: Promise<unknown[]> | undefined
  const link = fs.linkSync
  vi.spyOn(fs, 'linkSync').mockImplementation((from, to) => {
    exit = once(spawn(process.execPath, ['-e', latecomer]), 'exit')
    while (!fs.existsSync(opened)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5)
    link(from, to)
  })
  await reclaim({ store })
  const SQLITE_BUSY = 5
  expect((await exit)![0]).toBe(SQLITE_BUSY)
})

test('a new file that differs from the store is never swapped in', async () => {
  const store = bloated()
  const rows = dumpTables(store)
  const spoil = () => {
    const bytes = fs.readFileSync(`${store}.reclaim-new`)
    bytes.write('Halo', bytes.indexOf('Helo'))
    fs.writeFileSync(`${store}.reclaim-new`, bytes)
  }
  await expect(reclaim({ store }, at('Comparing', spoil))).rejects.toThrow(/failed its check.*session_message/)
  expect(dumpTables(store)).toEqual(rows)
})

test('it needs room only for what is kept, and says so where there is less', async () => {
  const store = bloated()
  const leave = (bytes) => vi.spyOn(fs, 'statfsSync').mockReturnValue({ bavail: bytes, bsize: 1 } as never)
  leave(10_000)
  await expect(reclaim({ store })).rejects.toThrow(/disk is too full/)

  leave(500_000)
  const folder = dirname(store)
  const used = () => fs.readdirSync(folder).reduce((sum, name) => sum + fs.statSync(join(folder, name)).size, 0)
  const before = used()
  let most = 0
  const progress = () => {
    most = Math.max(most, used())
  }
  expect((await reclaim({ store }, { progress, emit() {} })).backup).not.toBeNull()
  expect(most - before).toBeLessThan(500_000)
})

test('a write that fails part-way leaves the store as it was', () => {
  const store = bloated()
  const rows = dumpTables(store)
  const limited = ['-c', 'trap "" XFSZ; ulimit -f 200; exec "$@"', 'bash', process.execPath, CLI, 'reclaim', '--yes']
  expect(spawnSync('bash', limited, { encoding: 'utf8' })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('reclaim-new'),
  })
  expect(dumpTables(store)).toEqual(rows)
  expect(strays(store)).toEqual([])
})

test('an undelete that was cut off before its last row is finished, not swept up', async () => {
  const store = bloated()
  const id = idOf(store, 'Скриншот')
  const rows = dumpTables(store)
  const whole = fs.readFileSync(store)
  await deleteSessions({ store, ids: [id] })
  fs.writeFileSync(store, whole)
  sql(store, 'DELETE FROM session_v2 WHERE id = ?', id)
  sql(undoPath(store), `UPDATE trash SET state = 'restoring'`)

  expect((await planReclaim({ store })).lines.join()).not.toContain('no longer exist')
  expect((await reclaim({ store })).notes.join()).toContain('Finished an interrupted undelete')
  expect(dumpTables(store)).toEqual(rows)
})
