import { expect, test } from 'vitest'
import { undoPath } from '../../src/support/paths.ts'
import { cliJson } from '../support/cli.ts'
import { copyFixture, dumpTables, idOf, sessionRow, sql } from '../support/stores.ts'

// OpenCode logs a delete as one more event and then drops the log. A caller that dies can stop it in between.
test.each(['v1', 'v2'])("%s: the host's own record of a delete is not taken for new work in the session", (kind) => {
  const store = copyFixture(kind)
  const [id, other] = [idOf(store, 'Plain chat'), idOf(store, 'Fix the')]
  const before = dumpTables(store)
  cliJson('delete', id, '--yes')
  sql(undoPath(store), `UPDATE trash SET state = 'deleting'`)
  sql(store, 'INSERT INTO event_sequence (aggregate_id, seq) VALUES (?, 9999)', id)

  expect(cliJson('pin', other).notes.join()).toContain('Finished an interrupted delete')
  expect(sessionRow(store, id)).toBeUndefined()
  cliJson('undelete', id)
  expect(dumpTables(store)).toEqual(before)
})
