import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { home } from '../support/home.ts'
import { hostBinary, startHost } from '../support/host.ts'
import { sessionRow } from '../support/stores.ts'

test('the picker in the real terminal UI archives, restores, saves and opens', { timeout: 120_000 }, async () => {
  await using host = await startHost({ generation: 'v2', plugin: true, service: true, env: { HOME: home() } })
  const id = await host.createSession({ title: 'Zebra crossing' })
  await host.prompt(id, 'Paint the stripes.')
  await host.createSession({ title: 'Other work' })

  const tmux = (...args) =>
    execFileSync('tmux', ['-S', join(home(), 'tmux'), ...args], { env: host.env, encoding: 'utf8' })
  tmux('new-session', '-d', '-x', '140', '-y', '40', '-c', host.directory, hostBinary('v2'))
  onTestFinished(() => void tmux('kill-server'))
  const press = (...keys) => tmux('send-keys', ...keys)
  const screen = () => expect.poll(() => tmux('capture-pane', '-p'), { timeout: 30_000 })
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
  await screen().toMatch(/Other work.*Archived.*Zebra crossing/s)
  expect(sessionRow(host.store, id)!.time_archived).not.toBeNull()
  await pickZebra()
  press('C-r')
  await screen().toContain('Restored "Zebra crossing".')
  expect(sessionRow(host.store, id)!.time_archived).toBeNull()
  await pickZebra()
  press('C-s')
  await expect
    .poll(() => readFileSync(join(home(), 'Downloads/Zebra crossing.md'), 'utf8'))
    .toContain('Paint the stripes.')
  press('Enter')
  await screen().toContain('Paint the stripes.')

  press('/sessions_picker')
  await screen().toMatch(/sessions_picker +Sessions/)
  press('Enter')
  await pickZebra()
  press('C-a')
  await screen().toContain('Cannot archive')
  expect(host.model.requests).toHaveLength(1)
})
