import { expect, test } from 'vitest'
import { CLI, cliJson } from '../support/cli.ts'
import { runBun } from '../support/host.ts'
import { copyFixture, dumpTables, idOf, KINDS } from '../support/stores.ts'

const underBun = (...args) => runBun([CLI, ...args], { env: process.env })

test.each(KINDS)('the core gives the same results under Bun on a %s store', async (kind) => {
  const store = copyFixture(kind)
  const id = idOf(store, 'Delegate')
  const before = dumpTables(store)
  expect(JSON.parse((await underBun('--json')).stdout)).toEqual(cliJson())

  for (const change of [
    ['archive', id],
    ['rename', id, 'Новое'],
    ['delete', id, '--yes'],
    ['undelete', id],
  ]) {
    expect(await underBun(...change)).toMatchObject({ code: 0 })
  }
  expect(cliJson('--state', 'archived')[0]).toMatchObject({ id, title: 'Новое' })
  // What one runtime recorded, the other can undo.
  cliJson('undo')
  for (let left = 3; left > 0; left--) expect(await underBun('undo')).toMatchObject({ code: 0 })
  expect(dumpTables(store)).toEqual(before)
  expect((await underBun('--db', CLI)).stderr).toContain('is not a SQLite database')
})
