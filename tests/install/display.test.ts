// Every display here is one that the test started: clients count only if they share the throwaway home.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { findDisplay } from '../../src/setup/display.ts'
import { home } from '../support/home.ts'
import { type Host, hostBinary, startHost } from '../support/host.ts'
import type { Env } from '../support/host-process.ts'
import { startDisplay } from '../support/window.ts'
import { MAIN_WINDOW } from './installing.ts'
import { openTerminal } from './terminal.ts'

/** Types `/list_sessions` into OpenCode's real terminal UI. */
async function typeCommand(host: Host, env: Env) {
  const id = await host.createSession()
  await host.prompt(id, 'an earlier prompt')
  const terminal = openTerminal([hostBinary('v2'), '--session', id, host.directory], { ...host.env, ...env })
  await expect.poll(terminal.screen, { timeout: 60_000 }).toContain('an earlier prompt')
  terminal.type('/list_sessions')
  await expect.poll(terminal.screen).toMatch(/\/list_sessions +\w/)
  // The first Enter may only accept the suggestion.
  await expect
    .poll(
      async () => {
        terminal.press('Enter')
        return (await host.messages(id)).at(-1)?.type
      },
      { interval: 1000, timeout: 60_000 },
    )
    .toBe('synthetic')
  return (await host.messages(id)).at(-1)!.text
}

const startService = (env: Env = {}) =>
  startHost({ generation: 'v2', plugin: true, service: true, env: { HOME: home(), ...env } })

test('a service without a display opens the window on that of the terminal in use', { timeout: 180_000 }, async () => {
  await using display = await startDisplay()
  await using host = await startService()
  expect(await typeCommand(host, display.env)).toBe('Opened the session window.')
  await expect.poll(display.windows).toEqual([MAIN_WINDOW])
})

test("someone on SSH gets the text list, and no window on the service's display", { timeout: 180_000 }, async () => {
  await using display = await startDisplay()
  await using host = await startService(display.env)
  expect(await typeCommand(host, { SSH_CONNECTION: '127.0.0.1 50000 127.0.0.1 22', DISPLAY: undefined })).toContain(
    'SSH session',
  )
  expect(await display.windows()).toEqual([])
})

test("a display that has closed gives way to the login session's", async () => {
  await using display = await startDisplay()
  Object.assign(process.env, { WAYLAND_DISPLAY: 'wayland-closed', XDG_RUNTIME_DIR: home() })
  const { PATH } = process.env
  try {
    process.env.PATH = join(home(), 'bin')
    expect(findDisplay()).toEqual({ missing: 'none' })

    mkdirSync(process.env.PATH)
    writeFileSync(join(process.env.PATH, 'systemctl'), `#!/bin/sh\necho DISPLAY=${display.env.DISPLAY}\n`, {
      mode: 0o755,
    })
    expect(findDisplay()).toEqual({ variables: { DISPLAY: display.env.DISPLAY } })
  } finally {
    process.env.PATH = PATH
  }
})
