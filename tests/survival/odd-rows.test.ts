import { mkdtempSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { archive } from '../../src/changes/archive.ts'
import { deleteSessions } from '../../src/changes/delete.ts'
import { move } from '../../src/changes/move.ts'
import { undo } from '../../src/changes/undo.ts'
import { readMessages, readOutline } from '../../src/opencode/messages/conversation.ts'
import { ownSpend } from '../../src/opencode/sessions/cost.ts'
import { selectSessions } from '../../src/opencode/sessions/lookup.ts'
import { withStore } from '../../src/opencode/store.ts'
import { quote } from '../../src/sqlite/sql.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, KINDS, sessionTable, sql } from '../support/stores.ts'
import { applyDamage, damage } from './damage.ts'
import { cliOutputs, faults, parseExports, readingCommands, toolOutputs } from './doors.ts'

const LEAKED_VALUE = /NaN|undefined|Infinity|\[object |Invalid Date|\[native code\]/

/** SURVIVAL_SEED and SURVIVAL_RUNS look further than the suite has time for. */
const runs = (count) => ({
  seed: Number(process.env.SURVIVAL_SEED ?? 1),
  numRuns: Number(process.env.SURVIVAL_RUNS ?? count),
  endOnFailure: true,
})

function damaged(kind, steps) {
  const folder = mkdtempSync(join(home(), 'odd-'))
  const store = copyFixture(kind, join(folder, 'opencode.db'))
  const [id, caller] = [idOf(store, 'Fix the'), idOf(store, 'Plain chat')]
  applyDamage(store, steps, [id, caller])
  return { store, id, caller, out: join(folder, 'out') }
}

test.each(KINDS)('the readers give every message of a damaged %s store, in the types of the model', async (kind) => {
  const property = fc.asyncProperty(damage, (steps) =>
    withStore(damaged(kind, steps).store, (store) => {
      const { reader, path } = store
      for (const { id, label, created, updated, cost } of selectSessions(store, '')) {
        const messages = [...readMessages(store, readOutline(store, id).ids)]
        const stored = sql(path, `SELECT id FROM ${reader.messageTable} WHERE session_id = ?`, id)
        expect(messages.map(({ id }) => id).sort()).toEqual(stored.map(({ id }) => id).sort())
        expect(reader.messageVersions(id)).toHaveLength(stored.length)

        const parts = messages.flatMap(({ parts }) => parts)
        const numbers = [created, updated, cost, ...Object.values(ownSpend(store, [id]).tokens)]
        numbers.push(
          ...messages.flatMap(({ created, cost, tokens }) => [created, cost, ...Object.values(tokens ?? {})]),
        )
        const texts = [label, ...reader.todos(id).map(({ content }) => content)]
        texts.push(
          ...parts.flatMap((part) => (part.type === 'text' ? [part.text] : part.type === 'tool' ? [part.output] : [])),
        )
        expect(numbers.filter((value) => !Number.isFinite(value))).toEqual([])
        expect(texts.filter((value) => typeof value !== 'string')).toEqual([])
      }
    }),
  )
  await fc.assert(property, runs(15))
})

test('an integer too large for a double is rounded, in the middle of a stream of rows too', async () => {
  await withStore(copyFixture('v2'), ({ db, path }) => {
    const query = 'SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM project)'
    const rows = [...db.iterate(query, '[1, 2, 9223372036854775807, 4]')]
    expect(rows.map(({ value }) => value)).toEqual([1, 2, 2 ** 63, 4])
    sql(path, 'DELETE FROM project')
    expect(db.value('SELECT count(*) FROM project'), 'no read transaction is left open').toBe(0)
  })
})

test.each(KINDS)('every command and tool that reads copes with a damaged %s store', async (kind) => {
  const property = fc.asyncProperty(damage, async (steps) => {
    const { store, id, caller, out } = damaged(kind, steps)
    process.env.OPENCODE_DB = store
    const before = readFileSync(store)
    const messageIds = await withStore(store, ({ reader }) => reader.messageIds(id))
    const outputs = [
      ...(await cliOutputs(store, readingCommands(id, 'the', out))),
      ...(await toolOutputs(caller, id, messageIds, 'the')),
    ]
    expect(faults(outputs, LEAKED_VALUE)).toEqual([])
    expect(parseExports(out).length).toBeGreaterThan(5)
    expect(readFileSync(store).equals(before)).toBe(true)
  })
  await fc.assert(property, runs(3))
})

/** The type and bytes of every value. Projects are left out: an undo may keep one that its move added. */
function exactRows(store) {
  const tables = sql(store, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'project'`)
  return tables.flatMap(({ name }) => {
    const columns = sql(store, 'SELECT name FROM pragma_table_info(?)', name).map((column) => quote(column.name))
    const literals = columns.map((column) => `typeof(${column}) || hex(${column})`).join(` || ',' || `)
    return sql(store, `SELECT ${literals} AS row FROM ${quote(name)} ORDER BY 1`).map(({ row }) => `${name} ${row}`)
  })
}

test.each(KINDS)(
  'any session of a damaged %s store can be changed, and undo puts the damage back too',
  async (kind) => {
    process.env.OPENCODE_SESSION_SNAPSHOT = 'never'
    const property = fc.asyncProperty(damage, async (steps) => {
      const { store } = damaged(kind, steps)
      // Undelete clears a run claim on purpose, and an edit's old value is kept to a double's precision.
      const table = sessionTable(store)
      if (table === 'session_v2') sql(store, 'UPDATE session_v2 SET time_suspended = NULL')
      for (const column of ['time_updated', 'time_archived'])
        sql(
          store,
          `UPDATE ${table} SET ${column} = 1e17 WHERE typeof(${column}) = 'integer' AND abs(${column} + 0.0) > 9e18`,
        )
      const before = exactRows(store)
      const ids = await withStore(store, (opened) => selectSessions(opened, '').map(({ id }) => id))
      const request = { store, ids, force: true, to: home() }
      for (const change of [archive, move, deleteSessions]) await change(request)
      expect(await withStore(store, (opened) => selectSessions(opened, ''))).toEqual([])
      for (const _ of [deleteSessions, move, archive]) await undo(request)
      expect(exactRows(store)).toEqual(before)
    })
    await fc.assert(property, runs(8))
  },
)
