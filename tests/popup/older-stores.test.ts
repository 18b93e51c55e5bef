import { test } from 'vitest'
import { pricedFixture } from '../store/priced.ts'
import { copyFixture, idOf, RELEASES, sql } from '../support/stores.ts'
import { open, openRow } from './setup.ts'

test.each(RELEASES)('on a store of OpenCode %s, the window shows costs and conversations', async (release) => {
  const { store, alpha } = pricedFixture(release)
  const window = await open(store)
  await window.find('Beta')
  await window.choose('Sort', 'Cost')
  await window.find(/\$3\.00/)
  await window.find(/\$2\.00/)
  await openRow(window, alpha)
  await window.find('second turn')
})

test('a prompt that is queued while its session is open appears in the preview, marked', async () => {
  const store = copyFixture('2.1.2')
  const id = idOf(store, 'Beta')
  const window = await open(store)
  await window.find('Beta')
  await openRow(window, id)
  await window.find('ok')
  const add = `INSERT INTO session_inbox VALUES ('msg_waits', ?, 'user', '{"text":"And then this"}', 'queue', 99, ?)`
  sql(store, add, id, Date.now())
  await window.find('And then this')
  await window.find(/ · queued$/)
})
