import { expect, test } from 'vitest'
import { readStatuses } from '../../src/opencode/status/read.ts'
import { withStore } from '../../src/opencode/store.ts'
import { sessionReport } from '../../src/plugin/session-report.ts'
import { eraseFromLogs } from '../../src/state/report-log.ts'
import { copyFixture, idOf, sql } from '../support/stores.ts'

const DAY = 86_400_000

function endedStore() {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  sql(store, 'UPDATE session_v2 SET time_idle = iif(id = ?, ?, NULL)', id, Date.now())
  return { store, id }
}

test.each([
  ['it is viewed', 'time_viewed = time_idle'],
  ['it is archived', 'time_archived = 1'],
  ['the user stopped it', `idle_outcome = 'interrupted'`],
  ['a week has passed', `time_idle = time_idle - ${8 * DAY}`],
])('with OpenCode closed, a session is unread until %s', async (_, change) => {
  const { store, id } = endedStore()
  const read = async () => [...(await withStore(store, readStatuses)).statuses].map(([one, live]) => [one, live.status])
  expect(await read()).toEqual([[id, 'unread']])
  sql(store, `UPDATE session_v2 SET ${change}`)
  expect(await read()).toEqual([])
})

test('/list_sessions shows a status, and an erase still finds the session that asked for the list', async () => {
  const { store, id } = endedStore()
  expect(await sessionReport({ store, sessionId: id })).toContain('- Plain chat (unread) (current)')
  expect(eraseFromLogs([idOf(store, 'Delegate')])).toEqual([id])
})
