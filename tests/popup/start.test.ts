import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { home } from '../support/home.ts'
import { run, spawnTied, stopGroup, waitFor } from '../support/host-process.ts'
import { copyFixture, idOf } from '../support/stores.ts'
import { launchPopup } from '../support/window.ts'
import { display, open, openFixture, openRow, writeInHome } from './setup.ts'

const launch = (args, env = display.env) => {
  const popup = launchPopup(args, { ...process.env, ...env })
  onTestFinished(() => void popup.child.kill())
  return popup
}

test('a second start hands its current session to the open window, while another store gets its own', async () => {
  const { db, window } = await openFixture('v2')
  const id = idOf(db, 'Plain chat')
  const second = launch(['--db', db, '--current', id])
  expect([await second.ready, await second.exited]).toEqual(['ready\n', 0])
  await openRow(window, id)
  await window.find(/it is the current session/)
  expect(await display.windows()).toEqual(['OpenCode Sessions'])

  expect(await launch(['--db', copyFixture('v1', join(home(), 'other.db')), '--demo']).ready).toBe('ready\n')
  expect((await display.windows()).sort()).toEqual(['OpenCode Sessions', 'OpenCode Sessions (demo)'])
  await window.find(/^Demo store: /)
})

test('once the window is closed, the process ends by itself', async () => {
  const preload = writeInHome('no-exit.cjs', 'process.exit = () => process.reallyExit(9)')
  const { window } = await openFixture('v2', { env: { NODE_OPTIONS: `--require ${preload}` } })
  await window.press('ctrl+shift+c')
  await window.find(/^Copied /)
  await window.press('ctrl+q')
  expect(await window.exited).toBe(0)
})

test('starts at the same moment leave one window, and one that was killed does not block the next', async () => {
  const db = copyFixture('v2')
  const racers = [1, 2, 3].map(() => launch(['--db', db]))
  expect(await Promise.all(racers.map(({ ready }) => ready))).toEqual(['ready\n', 'ready\n', 'ready\n'])
  await expect.poll(() => racers.filter(({ child }) => child.exitCode === null).length).toBe(1)
  for (const { child } of racers) child.kill('SIGKILL')
  await Promise.all(racers.map(({ exited }) => exited))
  await (await open(db)).find('Sessions')
})

test.each([
  [[], 1, /^There is no display to open the window on; [^\n]+\.\n$/],
  [['--frobnicate'], 2, /^Unknown option '--frobnicate'; see session-list-popup --help\.\n$/],
])('with no display and the arguments %j it fails in one sentence', async (args, code, sentence) => {
  const popup = launch(['--db', copyFixture('v2'), ...args], {})
  expect([await popup.ready, await popup.exited]).toEqual(['', code])
  expect(popup.errors()).toMatch(sentence)
})

test("the user's own store is never labelled as a demonstration", async () => {
  const popup = launch(['--demo'], {})
  expect(await popup.exited).toBe(2)
  expect(popup.errors()).toMatch(/name a store with --db/)
})

async function startSway() {
  const runtime = mkdtempSync(join(tmpdir(), 'sway-'))
  chmodSync(runtime, 0o777)
  writeFileSync(join(runtime, 'config'), 'xwayland disable\noutput HEADLESS-1 resolution 1366x768\n')
  const env = { PATH: process.env.PATH, HOME: runtime, XDG_RUNTIME_DIR: runtime }
  const headless = { ...env, WLR_BACKENDS: 'headless', WLR_RENDERER: 'pixman', WLR_LIBINPUT_NO_DEVICES: '1' }
  // sway refuses to run as root.
  const asUser = process.getuid!() === 0 ? ['--reuid=65534', '--regid=65534', '--clear-groups', '--pdeathsig=KILL'] : []
  const sway = spawnTied('setpriv', [...asUser, 'sway', '-c', join(runtime, 'config')], { env: headless, cwd: runtime })
  sway.stderr.resume()
  onTestFinished(async () => {
    await stopGroup(sway, 'SIGTERM')
    rmSync(runtime, { recursive: true, force: true })
  })
  const socket = await waitFor('sway', () => readdirSync(runtime).find((name) => name.startsWith('sway-ipc')))
  await waitFor('its display', () => existsSync(join(runtime, 'wayland-1')))
  const message = async (...args) => (await run('swaymsg', ['-s', join(runtime, socket!), ...args], { env })).stdout
  const within = (node, workspace) => [
    { ...node, workspace },
    ...[...node.nodes, ...node.floating_nodes].flatMap((child) =>
      within(child, node.type === 'workspace' ? node.name : workspace),
    ),
  ]
  return {
    env: {
      XDG_RUNTIME_DIR: runtime,
      WAYLAND_DISPLAY: 'wayland-1',
      GDK_BACKEND: 'wayland',
      GTK_A11Y: 'none',
      GSETTINGS_BACKEND: 'memory',
    },
    message,
    type: (...args) => run('wtype', ['-s', '300', ...args], { env: { ...env, WAYLAND_DISPLAY: 'wayland-1' } }),
    window: async (title = 'OpenCode Sessions') =>
      within(JSON.parse(await message('-t', 'get_tree')), '').find(
        (node) => node.app_id === 'session-list-popup' && node.name === title,
      ),
  }
}

test('a tiling compositor floats and centres it with no rule, it can be resized, and a second start fetches it', async () => {
  const sway = await startSway()
  const db = copyFixture('v2')
  expect(await launch(['--db', db], sway.env).ready).toBe('ready\n')
  await expect.poll(() => sway.window()).toMatchObject({ type: 'floating_con' })
  const { x, y, width, height } = (await sway.window()).rect
  expect(Math.abs(x + width / 2 - 1366 / 2)).toBeLessThan(3)
  expect(y).toBeGreaterThanOrEqual(0)
  expect(y + height).toBeLessThanOrEqual(768)

  const resized = async () => {
    await sway.message('resize set 900 500')
    // A window that refuses the size springs back only at its next frame.
    await sway.message('move left 1')
    return (await sway.window()).rect.width
  }
  await expect.poll(resized).toBe(900)

  await sway.message('workspace 2')
  const second = launch(['--db', db], sway.env)
  expect([await second.exited, second.errors()]).toEqual([0, ''])
  await expect.poll(() => sway.window()).toMatchObject({ type: 'floating_con', workspace: '2', focused: true })
})

test('under Wayland, side windows float too, and the window answers after a menu and the clipboard', async () => {
  const sway = await startSway()
  const db = copyFixture('v2')
  const popup = launch(['--db', db], sway.env)
  await popup.ready
  const opened = async () => {
    await sway.type('-k', 'F1')
    return sway.window('Architecture')
  }
  await expect.poll(opened).toMatchObject({ type: 'floating_con' })
  await sway.message('[title="Architecture"] kill')
  await expect.poll(() => sway.window('Architecture')).toBeUndefined()

  await sway.type(
    '-M',
    'ctrl',
    '-M',
    'shift',
    'c',
    '-m',
    'shift',
    '-m',
    'ctrl',
    '-k',
    'F10',
    '-s',
    '700',
    '-k',
    'Escape',
  )
  expect(await launch(['--db', db], sway.env).exited).toBe(0)
  expect(popup.errors()).not.toMatch(/Error|Gtk-CRITICAL/)
})
