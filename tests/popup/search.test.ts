import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { generateStore } from '../bench/generate.ts'
import { hostWriter } from '../search/writing.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, KINDS, sql } from '../support/stores.ts'
import { open, openFixture } from './setup.ts'

const say = (db, messageId, text) =>
  sql(db, `UPDATE session_message SET data = json_set(data, '$.text', ?) WHERE id = ?`, text, messageId)

describe.each(KINDS)('on a %s store', (kind) => {
  test('what was said is found with a snippet, and the preview opens at that message', async () => {
    const { db, window } = await openFixture(kind)
    await window.type('HELP readers')
    await window.find(/^In conversations +· +\d$/)
    await window.find(/^user: .*help readers/)
    await window.find('Files that were read are not searched.')
    await window.click(idOf(db, 'Plain chat'))
    await window.find('And why does it help readers?')
    await window.find(/^\d of \d$/)
  })
})

test('title matches stand above content matches, which leave with their session', async () => {
  const { db, window } = await openFixture('v2')
  const id = idOf(db, 'Cache design')
  const [prompt] = sql(db, `SELECT id FROM session_message WHERE session_id = ? AND type = 'user'`, id)
  say(db, prompt.id, 'Is this <b>plain chat</b> & more?')
  await window.type('plain chat')
  const hit = await window.find(/^user: .*<b>plain chat<\/b> & more\?$/)
  expect((await window.find(idOf(db, 'Plain chat'))).y).toBeLessThan(hit.y)

  await window.click(id)
  await window.click('Delete')
  await window.find('Archive instead')
  await window.click('Delete')
  await window.gone(/^In conversations/)
})

test('a store that was never indexed fills in by itself, down to its oldest session', async () => {
  const db = join(home(), 'long.db')
  generateStore(db, 'v2', { sessions: 1500, subagentShare: 0, projects: 2, messages: 8, toolOutputBytes: 10 }, 1)
  const [oldest] = sql(
    db,
    `SELECT id, session_id FROM session_message WHERE type = 'user' ORDER BY time_created LIMIT 1`,
  )
  say(db, oldest.id, 'The password is xylophonic.')
  const window = await open(db)
  await window.find(/^[\d,]+ working$/)
  await window.type('lophonic')
  await window.find(oldest.session_id)
  await window.find('The password is xylophonic.')
})

test('conversations are ranked, close ones are marked, and filters can be typed', async () => {
  const db = copyFixture('v2')
  {
    using host = hostWriter(db)
    host.say(host.session('ses_decision', 'Queue'), { text: 'The retry policy is five tries; no retry after that.' })
    host.say(host.session('ses_chore', 'Lint'), { text: 'Moved a helper.', command: 'git mv retry.ts policy.ts' })
    host.say(host.session('ses_partial', 'Uploads'), { text: 'We keep retrying.' })
  }
  const window = await open(db)
  await window.find('ses_decision')
  await window.type('retry polcy')
  const best = await window.find(/^close · assistant: The retry policy .* · has "policy" for "polcy"$/)
  const chore = await window.find(/^close · shell input: git mv retry/)
  const partial = await window.find(/^close · assistant: We keep retrying.* · lacks "polcy"$/)
  expect([chore.y > best.y, partial.y > chore.y]).toEqual([true, true])

  await window.type(' tool:shell')
  await window.gone(/assistant: The retry policy/)
  await window.find(/shell input: git mv retry/)
  await window.type(' since:soon')
  await window.find(/Cannot read "soon" as a time/)
})
