import { expect, test } from 'vitest'
import { undo } from '../../src/changes/undo.ts'
import { Random } from '../bench/generate/random.ts'
import { CLI } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { run } from '../support/host-process.ts'
import { copyFixture, dumpTables, idOf, sql } from '../support/stores.ts'

const ROUNDS = 8

/** An undo keeps the project that its move added if another program has the store open. */
const sessionTables = (store) => ({ ...dumpTables(store), project: [] })

test.each(['v1', 'v2'])(
  '%s: processes that change one session at once take turns, and all can be undone',
  async (kind) => {
    const store = copyFixture(kind)
    const id = idOf(store, 'Fix the')
    const before = sessionTables(store)
    const random = new Random(1)
    let changes = 0

    async function change(args) {
      const { code, stdout, stderr } = await run(process.execPath, [CLI, ...args, '--json'])
      if (code !== 0) expect(stderr).toMatch(/^No session has the id|is not in the trash/)
      else if (JSON.parse(stdout).changeId !== null) changes++
      return code
    }

    // The first two also race to create the undo file.
    const twice = async (...args) => (await Promise.all([change(args), change(args)])).sort()
    expect(await twice('delete', id, '--yes')).toEqual([0, 1])
    expect(await twice('undelete', id)).toEqual([0, 1])
    for (let round = 0; round < ROUNDS; round++) {
      const edits = [['archive'], ['restore'], ['rename', `Round ${round}`], ['move', '--to', home()]]
      const rivals = [random.pick(edits), random.pick(edits), round % 2 ? ['undelete'] : ['delete', '--yes']]
      await Promise.all(rivals.map(([name, ...rest]) => change([name, id, ...rest])))
      expect(sql(store, 'PRAGMA foreign_key_check')).toEqual([])
    }

    expect(changes).toBeGreaterThanOrEqual(2 + ROUNDS)
    for (; changes > 0; changes--) await undo({ store })
    await expect(undo({ store })).rejects.toThrow('nothing to undo')
    expect(sessionTables(store)).toEqual(before)
  },
)
