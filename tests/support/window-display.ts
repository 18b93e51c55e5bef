// A private X display and session bus, so that no test window can reach a developer's desktop.
import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { type Env, run, spawnTied, stopGroup } from './host-process.ts'

export const WINDOW_CLASS = 'session-list-popup'

export interface Display extends AsyncDisposable {
  /** Add this to the environment of whatever should open windows here. */
  env: Env
  /** The titles of our windows that are on the screen. */
  windows(): Promise<string[]>
  xdotool(...args: string[]): Promise<string>
}

async function firstLine(child: ChildProcessWithoutNullStreams): Promise<string> {
  child.stderr.resume()
  const failed = once(child, 'exit').then(() => Promise.reject(new Error(`${child.spawnargs.join(' ')} ended`)))
  failed.catch(() => {})
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), failed])
  return line
}

export async function startDisplay(): Promise<Display> {
  const runtime = mkdtempSync(join(tmpdir(), 'display-'))
  const bare = { PATH: process.env.PATH, HOME: runtime, XDG_RUNTIME_DIR: runtime, LANG: 'C.UTF-8' }
  const serverArgs = ['-displayfd', '1', '-screen', '0', '1366x768x24', '-nolisten', 'tcp', '-noreset']
  const server = spawnTied('Xvfb', serverArgs, { env: bare })
  const DISPLAY = `:${await firstLine(server)}`
  const busArgs = ['--session', '--nofork', '--print-address', `--address=unix:path=${runtime}/bus`]
  const bus = spawnTied('dbus-daemon', busArgs, { env: { ...bare, DISPLAY } })

  const env = {
    DISPLAY,
    DBUS_SESSION_BUS_ADDRESS: await firstLine(bus),
    XDG_RUNTIME_DIR: runtime,
    GDK_BACKEND: 'x11',
    GSETTINGS_BACKEND: 'keyfile',
    WAYLAND_DISPLAY: undefined,
    HYPRLAND_INSTANCE_SIGNATURE: undefined,
  }
  const xdotool = async (...args: string[]) => (await run('xdotool', args, { env: { ...bare, ...env } })).stdout.trim()

  return {
    env,
    xdotool,
    async windows() {
      const titles = await xdotool('search', '--onlyvisible', '--class', WINDOW_CLASS, 'getwindowname', '%@')
      return titles.split('\n').filter(Boolean)
    },
    // Windows still open end with their display.
    async [Symbol.asyncDispose]() {
      await Promise.all([stopGroup(server, 'SIGTERM'), stopGroup(bus, 'SIGTERM')])
      rmSync(runtime, { recursive: true, force: true })
    },
  }
}
