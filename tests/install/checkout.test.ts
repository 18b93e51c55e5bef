import { readdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { generations, startHost } from '../support/host.ts'
import { copyFixture, sql } from '../support/stores.ts'
import { startDisplay } from '../support/window.ts'
import {
  BUILD,
  closeWindow,
  expectToolsAndTextList,
  freshCheckout,
  listSessions,
  MAIN_WINDOW,
  npmEnvironment,
  SLOW,
  succeed,
} from './installing.ts'

test.each(generations)('a checkout with no npm install has its tools and text list on %s', async (generation) => {
  await using host = await startHost({ generation, plugin: freshCheckout() })
  await expectToolsAndTextList(host)
})

test('its CLI lists text in any script', async () => {
  const store = copyFixture('v2')
  sql(store, "UPDATE session_v2 SET agent = '設計'")
  expect(await succeed([join(freshCheckout(), 'bin/opencode-session.mjs')])).toContain('設計')
})

test('its window opens after /list_sessions setup, and rebuilds after a Node upgrade', SLOW, async () => {
  const checkout = freshCheckout('my plugins é')
  await using display = await startDisplay()
  const env = { ...npmEnvironment(), ...display.env }
  await using host = await startHost({ generation: 'v2', plugin: checkout, env, registry: true })

  expect(await listSessions(host)).toMatch(/No window can open.*\/list_sessions setup/)
  expect(await listSessions(host, 'setup')).toMatch(/The window is ready\.[\s\S]*setup --launcher/)
  expect(await listSessions(host)).toBe('Opened the session window.')
  await expect.poll(display.windows).toEqual([MAIN_WINDOW])
  await closeWindow(display)

  // What an upgrade leaves behind: an addon for an ABI that no installed Node has.
  const bindings = join(checkout, 'node_modules/node-gtk/lib/binding')
  renameSync(join(bindings, readdirSync(bindings)[0]!), join(bindings, 'node-v1-linux-x64'))
  expect(await listSessions(host)).toContain('rebuilding its GTK addon')
  await expect.poll(display.windows, BUILD).toEqual([MAIN_WINDOW])
})
