import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { archive, restore } from '../../src/changes/archive.ts'
import { deleteSessions } from '../../src/changes/delete.ts'
import { rename } from '../../src/changes/rename.ts'
import { undelete } from '../../src/changes/undelete.ts'
import { undo } from '../../src/changes/undo.ts'
import { UserError } from '../../src/support/errors.ts'
import { home } from '../support/home.ts'
import { copyFixture, dumpTables, KINDS, sessionTable, sql } from '../support/stores.ts'

const CHANGES = {
  archive,
  restore,
  deleteSessions,
  undelete,
  rename: ({ store, ids, title }) => rename({ store, id: ids[0], title }),
}

test.each(KINDS)('any changes to a %s store, undone in reverse, restore every table', async (kind) => {
  process.env.OPENCODE_SESSION_SNAPSHOT = 'never'
  const fixture = copyFixture(kind)
  // Few sessions, so that changes keep meeting: a parent, its sub-agent, a fork, one archived, one with blobs.
  const titles = `title GLOB '[DSOС]*' OR title LIKE '%fork%'`
  const pool = sql(fixture, `SELECT id FROM ${sessionTable(fixture)} WHERE ${titles}`).map(({ id }) => id)
  const step = fc.record({
    name: fc.constantFrom(...Object.keys(CHANGES)),
    ids: fc.array(fc.constantFrom(...pool), { minLength: 1, maxLength: 2 }),
    title: fc.string({ unit: 'binary', minLength: 1 }),
  })

  let run = 0
  const made = new Set()
  const property = fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 16 }), async (steps) => {
    const store = copyFixture(kind, join(home(), `${run++}.db`))
    const history: unknown[] = []
    for (const { name, ...request } of steps) {
      const before = dumpTables(store)
      const result = await CHANGES[name]({ store, ...request }).catch(
        (error) => void expect(error).toBeInstanceOf(UserError),
      )
      if (result?.changeId) {
        history.push(before)
        made.add(name)
      } else expect(dumpTables(store)).toEqual(before)
    }
    for (const before of history.reverse()) {
      await undo({ store })
      expect(dumpTables(store)).toEqual(before)
    }
    await expect(undo({ store })).rejects.toThrow('nothing to undo')
  })
  await fc.assert(property, { seed: 20270102, numRuns: 20 })
  expect(made).toEqual(new Set(Object.keys(CHANGES)))
})
