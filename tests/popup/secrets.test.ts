import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { home } from '../support/home.ts'
import { copyFixture, dumpTables, idOf, sql } from '../support/stores.ts'
import { open, openRow } from './setup.ts'

const TOKEN = ['ghp', 'x7Kq2mVb9RtL4wZc8NpY3sHd6FgJ1aUe5TiO'].join('_')
const OTHER = ['ghp', 'B4nW8yQe2LcX6vMz0KrT5hPa9DsG3jFu7IoE'].join('_')

async function openWithSecrets() {
  const db = copyFixture('v2')
  const id = idOf(db, 'Plain chat')
  const paste = `UPDATE session_message SET data = json_set(data, '$.text', ?) WHERE session_id = ? AND type = 'user'`
  sql(db, paste, `Ask Project Nightjar with ${TOKEN} or ${OTHER}`, id)
  const window = await open(db)
  await window.find(/^\d+ working$/)
  return { id, window, stored: () => JSON.stringify(dumpTables(db)) }
}

test('secrets are listed without their text, and only the ticked ones are redacted, after a second question', async () => {
  const { window, stored } = await openWithSecrets()
  await window.choose('Main menu', 'Secrets…')
  await window.find(/^Found 2 secrets/)
  await window.find('GitHub token  ghp_…5TiO')
  await window.find(/^Sent to .*In "Plain chat"/)
  await window.click('Include')
  await window.click('Redact…')
  await window.find(/^This replaces 1 secret with /)
  const [reach, first] = [await window.find(/^The automatic snapshots go too/), await window.find('message')]
  expect(reach.y + reach.height).toBeLessThanOrEqual(first.y)
  const left = () => [TOKEN, OTHER].filter((secret) => stored().includes(secret))
  expect(left()).toHaveLength(2)
  await window.click('Redact')
  await window.find(/^Redacted 1 secret in 1 session/)
  expect(left()).toHaveLength(1)
  expect(await window.names()).not.toContain('Undo')
})

test('a pasted text is redacted by the button, and not by Enter', async () => {
  const { id, window, stored } = await openWithSecrets()
  await openRow(window, id)
  await window.find(/Project Nightjar/)
  await window.press('ctrl+shift+p')
  await window.type('redact a text')
  await window.press('Return')
  await window.find(/^Paste the text/)
  await window.paste('Project Nightjar')
  await window.find(/^This replaces the text with .* of 1 session/)
  await window.press('Return')
  await window.hover('Redact')
  expect(stored()).toContain('Nightjar')
  await window.click('Redact')
  await window.find(/^Redacted the text/)
  expect(stored()).not.toContain('Nightjar')
  await window.gone(/Nightjar/)
})

test('a verbatim save counts its secrets, and a save without secrets holds none', async () => {
  const { id, window } = await openWithSecrets()
  const holding = (pattern) => globSync(join(home(), pattern)).map((file) => readFileSync(file, 'utf8').includes(TOKEN))
  await openRow(window, id)
  await window.press('ctrl+s')
  await window.find(/hold 2 secrets; “Save without secrets” leaves/)
  expect(holding('Downloads/**/*.md')).toEqual([true])

  await window.choose('More', 'Save without secrets…')
  await window.click('Transcript.md')
  await expect.poll(() => holding('Downloads/**/*.md').sort()).toEqual([false, true])
  await window.choose('More', 'Save without secrets…')
  await window.click('Export.json')
  await expect.poll(() => holding('Downloads/**/*.json')).toEqual([false])
})
