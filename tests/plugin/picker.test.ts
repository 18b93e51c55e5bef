import { execFileSync } from 'node:child_process'
import { copyFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { cli } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { hostBinary, startHost } from '../support/host.ts'
import { copyFixture, sessionRow } from '../support/stores.ts'

/** The real terminal UI, in tmux. */
function terminal({ env, directory }, ...args) {
  const tmux = (...words) => execFileSync('tmux', ['-S', join(home(), 'tmux'), ...words], { env, encoding: 'utf8' })
  tmux('new-session', '-d', '-x', '140', '-y', '40', '-c', directory, hostBinary('v2'), ...args)
  onTestFinished(() => void tmux('kill-server'))
  const press = (...keys) => tmux('send-keys', ...keys)
  const screen = () => expect.poll(() => tmux('capture-pane', '-p'), { timeout: 30_000 })
  async function openPicker() {
    await screen().toContain('ctrl+p')
    press('/sessions_picker')
    await screen().toMatch(/sessions_picker +Sessions/)
    press('Enter')
  }
  return { press, screen, openPicker }
}

test('the picker in the real terminal UI archives, restores, saves and opens', { timeout: 120_000 }, async () => {
  await using host = await startHost({ generation: 'v2', plugin: true, service: true, env: { HOME: home() } })
  const id = await host.createSession({ title: 'Zebra crossing' })
  await host.prompt(id, 'Paint the stripes.')
  await host.createSession({ title: 'Other work' })

  const { press, screen, openPicker } = terminal(host)
  const pickZebra = async () => {
    await screen().toMatch(/Other work.*save transcript/s)
    press('zebra project')
    await screen().not.toContain('Other work')
  }

  await screen().toContain('ctrl+p')
  press('C-p')
  await screen().toContain('Commands')
  press('archive, restore')
  await screen().toContain('Sessions: open, archive')
  press('Enter')

  await pickZebra()
  press('C-a')
  await screen().toMatch(/Zebra crossing.*archived ·/)
  expect(sessionRow(host.store, id)!.time_archived).not.toBeNull()
  press('C-r')
  await screen().toContain('Restored "Zebra crossing".')
  expect(sessionRow(host.store, id)!.time_archived).toBeNull()
  press('C-s')
  await expect
    .poll(() => readFileSync(join(home(), 'Downloads/Zebra crossing.md'), 'utf8'))
    .toContain('Paint the stripes.')
  press('Enter')
  await screen().toContain('Paint the stripes.')

  await openPicker()
  await pickZebra()
  press('C-a')
  await screen().toContain('Cannot archive')
  expect(host.model.requests).toHaveLength(1)
})

test('keys act on the best match, in the store that the server uses', { timeout: 120_000 }, async () => {
  await using host = await startHost({ generation: 'v2', plugin: true, service: true, env: { HOME: home() } })
  const wanted = await host.createSession({ title: 'CI red on main again' })
  const loose = await host.createSession({ title: 'Specify who is credited' })
  const archived = [
    await host.createSession({ title: 'CI: reduce the matrix' }),
    await host.createSession({ title: 'Circle redraw' }),
  ]
  await host.createSession({ title: 'Check if ready' })
  expect(cli('archive', ...archived).status).toBe(0)
  copyFileSync(copyFixture('v2'), join(host.store, '../opencode-next.db'))

  const { press, screen, openPicker } = terminal(host)
  await openPicker()
  await screen().toContain('Check if ready')
  press('CI red')
  await screen().not.toContain('Check if ready')
  await screen().toMatch(/CI red on main again.*Circle redraw.*Specify who/s)
  press('C-a')
  await screen().toContain('Archived "CI red on main again".')
  expect(sessionRow(host.store, wanted)!.time_archived).not.toBeNull()
  // The list is redrawn under the same filter, with the cursor on the same session.
  await screen().not.toContain('Check if ready')
  press('C-r')
  await screen().toContain('Restored "CI red on main again".')
  expect(sessionRow(host.store, loose)!.time_archived).toBeNull()
})

test('attached to a server with another store, the picker leaves the local one alone', {
  timeout: 120_000,
}, async () => {
  await using local = await startHost({ generation: 'v2', plugin: true, env: { HOME: home() } })
  await local.createSession({ title: 'Local work' })
  await using remote = await startHost({ generation: 'v2', plugin: true, directory: local.directory })

  const { screen, openPicker } = terminal(local, '--server', remote.url)
  await openPicker()
  await screen().toContain('attached to a server')
  await screen().not.toContain('Local work')
})

test('the picker finds conversations, marks close ones, and takes typed filters', { timeout: 120_000 }, async () => {
  await using host = await startHost({ generation: 'v2', plugin: true, service: true, env: { HOME: home() } })
  const say = async (title, prompt) => host.prompt(await host.createSession({ title }), prompt)
  await say('Infrastructure', 'Put pgbouncer on port 6543.')
  await say('Firewall', 'Close every port.')
  await say('Lunch', 'Order soup.')

  const { press, screen, openPicker } = terminal(host)
  await openPicker()
  await screen().toContain('Lunch')
  press('pgbouncer port')
  await screen().toMatch(/Infrastructure.*Put «pgbouncer» on «port» 6543.*Firewall.*close: lacks "pgbouncer"/s)
  await screen().not.toContain('Lunch')
  press(' role:x')
  await screen().toContain('"x" is not a role')
  press('BSpace', 'assistant')
  await screen().not.toMatch(/Infrastructure|not a role/)
  press(...Array(9).fill('BSpace'), 'user')
  await screen().toContain('«pgbouncer»')
  press('Enter')
  await screen().toContain('Put pgbouncer on port 6543.')
})

test('the picker tags a session, and filters by the tag', { timeout: 120_000 }, async () => {
  await using host = await startHost({ generation: 'v2', plugin: true, service: true, env: { HOME: home() } })
  await host.createSession({ title: 'Zebra crossing' })
  await host.createSession({ title: 'Other work' })
  const { press, screen, openPicker } = terminal(host)
  await openPicker()
  await screen().toMatch(/Other work.*save transcript/s)
  press('zebra')
  await screen().not.toContain('Other work')
  press('C-t')
  await screen().toContain('name adds a tag')
  press('roads', 'Enter')
  await screen().toMatch(/Other work.*Zebra crossing.*#roads/s)
  press('tag:roads')
  await screen().not.toContain('Other work')
  await screen().toMatch(/Zebra crossing.*#roads/)
})
