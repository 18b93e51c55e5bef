// The jobs that get interrupted, and what must hold afterwards.

import assert from 'node:assert/strict'
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { deleteSessions, emptyTrash } from '../../src/changes/delete.ts'
import { move } from '../../src/changes/move.ts'
import { rename } from '../../src/changes/rename.ts'
import { undelete } from '../../src/changes/undelete.ts'
import { undo } from '../../src/changes/undo.ts'
import { backUp } from '../../src/maintenance/backup/backup.ts'
import { planPrune, prune } from '../../src/maintenance/backup/prune.ts'
import { verifyBackup } from '../../src/maintenance/backup/verify.ts'
import { importSessions } from '../../src/maintenance/import/import.ts'
import { dropBackups } from '../../src/maintenance/reclaim/old-files.ts'
import { reclaim } from '../../src/maintenance/reclaim/reclaim.ts'
import { recover } from '../../src/maintenance/recovery/recover.ts'
import { repair } from '../../src/maintenance/repair/repair.ts'
import { sync } from '../../src/maintenance/sync/sync.ts'
import { treeIds } from '../../src/opencode/sessions/tree.ts'
import { withStore } from '../../src/opencode/store.ts'
import { buildIndex } from '../../src/search/index/build.ts'
import { search } from '../../src/search/search.ts'
import { backup, listOldFiles, listSnapshots, snapshotDir } from '../../src/state/snapshots.ts'
import { listTrash } from '../../src/state/trash.ts'
import { cacheDir, stateDir } from '../../src/support/paths.ts'
import { UNWATCHED } from '../../src/support/task.ts'
import { exportSessions } from '../../src/transcript/export.ts'
import { filesIn, newStore, textOf } from '../backup/machines.ts'
import { Random } from '../bench/generate/random.ts'
import { generateStore, vocabulary } from '../bench/generate.ts'
import { addFreePages, strays } from '../reclaim/litter.ts'
import { HARMFUL, textTable } from '../repair/damage.ts'
import { hostDelete, say } from '../support/history.ts'
import { home } from '../support/home.ts'
import { startHost } from '../support/host.ts'
import { sql } from '../support/stores.ts'
import { assertShownAreWhole, conversations, fingerprints, histories } from './fingerprints.ts'
import { redactionJob } from './redaction.ts'

export interface Job extends Partial<AsyncDisposable> {
  /** The command line. */
  args: string[]
  /** Puts everything as it is before the command. */
  prepare(): unknown
  /** Checks the store as the command left it, has the next run go on, and checks again. */
  check(): Promise<void>
}

const newFile = () => join(mkdtempSync(join(home(), 'original-')), 'opencode.db')

/** Its largest session is over the 8 MB that one transaction takes. */
function original(generation) {
  const giant = { messages: generation === 'v2' ? 950 : 260, toolOutputBytes: 12_000 }
  const shape = { sessions: 40, projects: 1, messages: 6, toolOutputBytes: 500, giant, tree: { sessions: 8, depth: 3 } }
  const made = generateStore(newFile(), generation, shape, 2)
  return { ...made, ids: [made.typical, made.largest!, made.tree!], before: fingerprints(made.file) }
}

const storePath = () => join(process.env.XDG_DATA_HOME!, 'opencode/opencode.db')

function restore(file) {
  const store = storePath()
  for (const folder of [dirname(store), stateDir(store), cacheDir(store)])
    rmSync(folder, { recursive: true, force: true })
  mkdirSync(dirname(store), { recursive: true })
  copyFileSync(file, store)
  return store
}

const trashedIds = async (store) => (await withStore(store, listTrash)).map(({ id }) => id)

const withSubagents = (file, ids) =>
  withStore(file, (opened) => new Set<string>(ids.flatMap((id) => treeIds(opened, id))))

/** Any change finishes what an earlier one left. This one does nothing else. */
const nextChange = (store) => emptyTrash({ store, shown: [] })

/** Each repair and each undo of one raises the counters of writes. */
const repairedRows = (store) => fingerprints(store, 'event_sequence')

/** A repair that is run again ends as one that was never killed. */
async function repairJob(file, checkMore): Promise<Job> {
  const store = restore(file)
  await repair({ store })
  const after = repairedRows(store)
  return {
    args: ['repair', '--yes'],
    prepare: () => restore(file),
    async check() {
      await repair({ store })
      assert.deepEqual(repairedRows(store), after)
      await checkMore(store)
    },
  }
}

/** Beside a host, a large session is thinned out while still shown, and then the trash's copy is what counts. */
async function checkTrashJob({ file, before }, { thinned = false } = {}) {
  const store = storePath()
  const now = fingerprints(store)
  const saved = await withSubagents(file, await trashedIds(store))
  assertShownAreWhole(now, [before], thinned ? saved : undefined)
  for (const id of before.keys()) assert.ok(now.get(id)?.shown || saved.has(id), `${id} is lost`)

  await nextChange(store)
  const ids = await trashedIds(store)
  const gone = await withSubagents(file, ids)
  assert.deepEqual(fingerprints(store), new Map([...before].filter(([id]) => !gone.has(id))))
  if (ids.length > 0) await undelete({ store, ids })
  assert.deepEqual(fingerprints(store), before)
}

/** Copies these folders, and gives a function that puts the copies in their place. */
function keepAsTheyAre(folders: string[]) {
  const copies = folders.map((folder) => [mkdtempSync(join(home(), 'kept-')), folder])
  for (const [copy, folder] of copies) cpSync(folder, copy, { recursive: true })
  return () => {
    for (const [copy, folder] of copies) {
      rmSync(folder, { recursive: true, force: true })
      cpSync(copy, folder, { recursive: true })
    }
  }
}

/** The next backup leaves a sound folder, from which an empty store gets every session. */
async function checkBackup(generation, folder, expected) {
  await backUp({ store: storePath(), folder })
  const { damaged, written } = await verifyBackup({ store: storePath(), folder })
  assert.deepEqual([damaged, written, filesIn(folder, '**/*.unfinished')], [[], 0, []])
  const store = newStore(generation, newFile())
  await recover({ store, from: folder, all: true })
  assert.deepEqual(histories(store), expected)
  rmSync(dirname(store), { recursive: true })
}

export const JOBS: Record<string, (generation) => Promise<Job>> = {
  async delete(generation) {
    const made = original(generation)
    return {
      args: ['delete', ...made.ids, '--yes'],
      prepare: () => restore(made.file),
      check: () => checkTrashJob(made),
    }
  },

  async 'delete-beside-host'(generation) {
    const made = original(generation)
    const directory = made.projects[0].directory
    restore(made.file)
    const host = await startHost({ generation, service: true, directory, env: { HOME: home() } })
    return {
      args: ['delete', ...made.ids, '--yes'],
      // The host keeps its file, and each check ends with all sessions back in it.
      prepare() {},
      check: () => checkTrashJob(made, { thinned: true }),
      [Symbol.asyncDispose]: () => host.stop(),
    }
  },

  async 'delete-permanent'(generation) {
    const { file, ids, before } = original(generation)
    const doomed = await withSubagents(file, ids)
    const after = new Map([...before].filter(([id]) => !doomed.has(id)))
    return {
      args: ['delete', ...ids, '--yes', '--permanent'],
      prepare: () => restore(file),
      async check() {
        const store = storePath()
        assertShownAreWhole(fingerprints(store), [before])
        await nextChange(store)
        const now = fingerprints(store)
        const left = ids.filter((id) => now.has(id))
        if (left.length > 0) await deleteSessions({ store, ids: left, permanent: true })
        assert.deepEqual(fingerprints(store), after)
        assert.deepEqual(await trashedIds(store), [])
      },
    }
  },

  async undelete(generation) {
    const made = original(generation)
    return {
      args: ['undelete', ...made.ids],
      prepare: () => deleteSessions({ store: restore(made.file), ids: made.ids }),
      check: () => checkTrashJob(made),
    }
  },

  async move(generation) {
    const { file, projects, before } = original(generation)
    const request = { store: restore(file), from: projects[0].directory, to: join(home(), 'elsewhere') }
    mkdirSync(request.to, { recursive: true })
    await move(request)
    const after = fingerprints(request.store)
    return {
      args: ['move', '--from', request.from, '--to', request.to],
      prepare: () => restore(file),
      async check() {
        const now = fingerprints(request.store)
        assertShownAreWhole(now, [before, after])
        if ([...after].some(([id, { sum }]) => now.get(id)!.sum !== sum)) await move(request)
        assert.deepEqual(fingerprints(request.store), after)
        await undo(request)
        assert.deepEqual(fingerprints(request.store), before)
      },
    }
  },

  async recover(generation) {
    const { file } = generateStore(newFile(), 'v2', { sessions: 5, projects: 1 })
    const request = { store: restore(file), from: original(generation).file, all: true }
    await recover(request)
    const after = fingerprints(request.store)
    return {
      args: ['recover', '--all', '--from', request.from],
      prepare: () => restore(file),
      async check() {
        assertShownAreWhole(fingerprints(request.store), [after])
        await recover(request)
        assert.deepEqual(fingerprints(request.store), after)
        assert.deepEqual(await trashedIds(request.store), [])
      },
    }
  },

  /** The largest session is extended, and all others are added. */
  async import(generation) {
    const { file, largest } = original(generation)
    const out = join(dirname(file), 'exports')
    const { files } = await exportSessions({ store: file, all: true, out })
    const whole = JSON.parse(readFileSync(files.find(({ id }) => id === largest)!.path, 'utf8'))
    const early = join(dirname(file), 'early.json')
    writeFileSync(early, JSON.stringify({ ...whole, messages: whole.messages.slice(0, 2) }))
    const start = generateStore(newFile(), generation, { sessions: 5, projects: 1 }).file
    await importSessions({ store: start, paths: [early] })

    const request = { store: restore(start), paths: [out] }
    const before = conversations(start)
    await importSessions(request)
    const after = conversations(request.store)
    return {
      args: ['import', out],
      prepare: () => restore(start),
      async check() {
        for (const [id, messages] of conversations(request.store))
          assert.deepEqual(messages, after.get(id)!.slice(0, id === largest ? messages.length : undefined))
        await importSessions(request)
        assert.deepEqual(conversations(request.store), after)
        assert.deepEqual(await trashedIds(request.store), [])
        // The interrupted import and the one that went on are a change each.
        while (conversations(request.store).size > before.size || conversations(request.store).get(largest)!.length > 2)
          await undo(request)
        assert.deepEqual(conversations(request.store), before)
      },
    }
  },

  async backup(generation) {
    const { file } = original(generation)
    const folder = join(home(), 'backup')
    return {
      args: ['backup', '--to', folder],
      prepare() {
        rmSync(folder, { recursive: true, force: true })
        restore(file)
      },
      check: () => checkBackup(generation, folder, histories(file)),
    }
  },

  async prune(generation) {
    const { file, typical } = original(generation)
    const request = { store: restore(file), folder: join(home(), 'pruned') }
    await backUp(request)
    hostDelete(request.store, typical)
    await backUp(request)
    const expected = histories(request.store)
    return {
      args: ['backup', '--to', request.folder, '--keep', '0d', '--yes'],
      prepare: keepAsTheyAre([dirname(request.store), request.folder]),
      async check() {
        await checkBackup(generation, request.folder, expected)
        const pruning = { ...request, before: Date.now() }
        await prune({ ...pruning, shown: await planPrune(pruning) })
        assert.ok(!textOf(request.folder).includes(`"session_id":"${typical}"`), 'the deleted session is still there')
      },
    }
  },

  async sync(generation) {
    const { file, typical, largest, tree } = original(generation)
    const request = { store: restore(file), folder: join(home(), 'shared') }
    const { store, folder } = request
    for (const id of [typical, largest]) say(file, id, 'on the other machine')
    await rename({ store: file, id: largest!, title: 'Renamed on the other machine' })
    await backUp({ store: file, folder })
    hostDelete(store, tree)
    say(store, typical, 'on this machine')
    const prepare = keepAsTheyAre([dirname(store), folder])
    const before = histories(store)
    const { sessions, marks } = await sync(request)
    assert.deepEqual([sessions.map(({ fate }) => fate).sort(), marks.length], [['added', 'extended', 'kept-as-two'], 1])
    const after = histories(store)
    return {
      args: ['sync', folder],
      prepare,
      async check() {
        for (const [id, { said }] of histories(store))
          assert.ok(
            [before, after].some((state) => state.get(id)?.said === said),
            `${id} is half there`,
          )
        await sync(request)
        assert.deepEqual(histories(store), after)
        assert.deepEqual(await trashedIds(store), [])
        const { sent, ids } = await sync(request)
        assert.deepEqual([sent, ids, (await verifyBackup(request)).damaged], [0, [], []])
      },
    }
  },

  async reclaim(generation) {
    const { file, before } = original(generation)
    addFreePages(file, 5_000_000)
    return {
      args: ['reclaim', '--yes'],
      prepare: () => restore(file),
      async check() {
        const store = storePath()
        assert.deepEqual(fingerprints(store), before)
        await reclaim({ store })
        assert.deepEqual(fingerprints(store), before)
        await dropBackups({ store })
        assert.deepEqual(strays(store), [])
      },
    }
  },

  async 'repair-pages'(generation) {
    const { file } = original(generation)
    HARMFUL['a leaf'](file, new Random(1))
    const damaged = readFileSync(file).subarray(100)
    return repairJob(file, (store) => {
      const kept = [...listSnapshots(store), ...listOldFiles(store)].map(({ path }) =>
        readFileSync(path).subarray(100).equals(damaged),
      )
      assert.deepEqual(kept, [true])
    })
  },

  async 'repair-rows'(generation) {
    const { file } = original(generation)
    sql(file, `UPDATE ${textTable(file)} SET data = substr(data, 1, length(data) - 2) WHERE length(data) > 5000`)
    const before = repairedRows(file)
    return repairJob(file, async (store) => {
      // One undo for this run, and one for the run that was killed.
      for (const _ of [1, 2]) await undo({ store }).catch((error) => assert.match(error.message, /nothing to undo/))
      assert.deepEqual(repairedRows(store), before)
    })
  },

  redact: (generation) => redactionJob(original(generation), generation, { restore, nextChange }),

  'redact-large': (generation) =>
    redactionJob(original(generation), generation, { restore, nextChange, freeBytes: 70_000_000 }),

  async snapshot(generation) {
    const { file, before } = original(generation)
    return {
      args: ['backup'],
      prepare: () => restore(file),
      async check() {
        const store = storePath()
        await backup({ store })
        const snapshots = listSnapshots(store)
        assert.equal(readdirSync(snapshotDir(store)).length, snapshots.length)
        for (const { path } of snapshots) assert.deepEqual(fingerprints(path), before)
      },
    }
  },

  async index(generation) {
    const shape = { sessions: 120, projects: 1, messages: 10, toolOutputBytes: 300 }
    const { file } = generateStore(newFile(), generation, shape)
    const store = restore(file)
    const found = async () => {
      const { groups } = await search({ store, query: vocabulary(1).words[60], limit: 1000 }, UNWATCHED)
      return groups.map(({ session }) => session.id).sort()
    }
    const { messages } = await buildIndex({ store })
    const expected = await found()
    assert.ok(expected.length > 1)
    return {
      args: ['index'],
      prepare: () => restore(file),
      async check() {
        assert.deepEqual(await found(), expected)
        const state = await buildIndex({ store })
        assert.deepEqual([state.unindexed, state.messages], [0, messages])
        assert.deepEqual(await found(), expected)
      },
    }
  },
}
