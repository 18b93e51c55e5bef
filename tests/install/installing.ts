// What the tests of each way to install have in common. They use the npm registry, and nothing else outside.
import { execFileSync } from 'node:child_process'
import { cpSync, existsSync } from 'node:fs'
import { userInfo } from 'node:os'
import { join } from 'node:path'
import { expect } from 'vitest'
import { home, REPO } from '../support/home.ts'
import type { Host } from '../support/host.ts'
import { type Env, run } from '../support/host-process.ts'
import { makeRepository } from '../support/host-project.ts'
import { sessionRow } from '../support/stores.ts'
import type { Display } from '../support/window.ts'

/** Long enough to compile the addon twice on a loaded machine. */
export const SLOW = { timeout: 900_000 }
export const BUILD = { timeout: 400_000, interval: 500 }
export const MAIN_WINDOW = 'OpenCode Sessions'

/** The throwaway home, with the developer's own npm settings and cache. */
export function npmEnvironment(): Env {
  const { homedir } = userInfo()
  return {
    npm_config_userconfig: join(homedir, '.npmrc'),
    npm_config_cache: join(homedir, '.npm'),
    ...process.env,
    // `npm test` sets these for its own checkout.
    npm_config_local_prefix: undefined,
    npm_config_prefer_offline: 'true',
  }
}

/** The files of the working tree, committed to a new repository with no node_modules anywhere above it. */
export function freshCheckout(name = 'checkout'): string {
  const folder = makeRepository(join(home(), name))
  const git = (cwd: string, ...args: string[]) => execFileSync('git', args, { cwd, encoding: 'utf8' })
  const files = git(
    REPO,
    '-c',
    `safe.directory=${REPO}`,
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  )
  for (const file of files.split('\0').filter((file) => file && existsSync(join(REPO, file)))) {
    cpSync(join(REPO, file), join(folder, file))
  }
  git(folder, 'add', '.')
  git(folder, '-c', 'user.name=Test', '-c', 'user.email=test@localhost', 'commit', '-m', 'Copy')
  return folder
}

/** Saves a minute of compiling, in the tests that are not about that. */
export function borrowAddon(nodeModules: string): void {
  cpSync(join(REPO, 'node_modules/node-gtk/lib/binding'), join(nodeModules, 'node-gtk/lib/binding'), {
    recursive: true,
  })
}

export async function succeed(command: string[], env: Env = {}): Promise<string> {
  const { code, stdout, stderr } = await run(command[0]!, command.slice(1), {
    cwd: home(),
    env: { ...npmEnvironment(), ...env },
  })
  if (code !== 0) throw new Error(`${command.join(' ')} ended with ${code}:\n${stdout}${stderr}`)
  return stdout
}

/** Runs `/list_sessions` and gives all that it added to the session. */
export async function listSessions(host: Host, typed = ''): Promise<string> {
  const id = await host.createSession({ title: 'Asking' })
  await host.command(id, 'list_sessions', typed)
  return (await host.messages(id)).map(({ text, raw }) => raw.payload?.description ?? text).join('\n')
}

export async function expectToolsAndTextList(host: Host): Promise<void> {
  const caller = await host.createSession()
  const target = await host.createSession({ title: 'Finished work' })
  await host.callTool(caller, 'archive', { session_ids: [target] })
  expect(sessionRow(host.store, target).time_archived).not.toBeNull()
  expect(await listSessions(host, '--text')).toContain(target)
  await host.callTool(caller, 'unarchive', { session_ids: [target] })
  expect(sessionRow(host.store, target).time_archived).toBeNull()
}

export async function closeWindow(display: Display): Promise<void> {
  await display.xdotool('search', '--onlyvisible', '--name', MAIN_WINDOW, 'windowkill')
  await expect.poll(display.windows).toEqual([])
}
