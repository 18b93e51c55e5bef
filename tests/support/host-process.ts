// The real OpenCode binaries, and how to run them so that they contact nothing and outlive nothing.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { REPO } from './home.ts'

export type Generation = 'v1' | 'v2'
export type Env = Record<string, string | undefined>

export interface Finished {
  code: number | null
  stdout: string
  stderr: string
}

export interface RunOptions {
  cwd?: string
  env?: Env
}

function refuseInUnitTest(what: string): void {
  if (process.env.TEST_TIER === 'unit')
    throw new Error(`A unit test cannot start ${what}. Put this test in a file whose name ends in .slow.test.ts.`)
}

/** The current release of a generation, or one of those in `tests/hosts/older/package.json`. */
export function hostBinary(generation: Generation, release?: string): string {
  refuseInUnitTest('OpenCode')
  if (release) return join(REPO, 'tests/hosts/older/node_modules', `opencode-${release}`, 'bin/opencode')
  return join(REPO, 'tests/hosts', generation, 'node_modules/.bin/opencode')
}

/** Starts a program in a process group of its own. The kernel kills it should this process die first. */
export function spawnTied(program: string, args: string[], options: RunOptions): ChildProcessWithoutNullStreams {
  // Every window in a test is on a display of its own.
  if (program === 'Xvfb') refuseInUnitTest('a window')
  const child = spawn('setpriv', ['--pdeathsig', 'KILL', program, ...args], {
    ...options,
    // OpenCode prefers PWD to the real working directory.
    env: { ...(options.env ?? process.env), PWD: options.cwd ?? process.cwd() },
    detached: true,
  })
  child.stdin.end()
  return child
}

export async function run(program: string, args: string[], options: RunOptions = {}): Promise<Finished> {
  const child = spawnTied(program, args, options)
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
  return { code, stdout, stderr }
}

/** Runs the Bun that OpenCode 2.x is built on: `runBun(['file.ts'])`, `runBun(['-e', source])`. */
export function runBun(args: string[], options: RunOptions = {}): Promise<Finished> {
  const env = { ...(options.env ?? process.env), BUN_BE_BUN: '1' }
  return run(hostBinary('v2'), ['--no-install', ...args], { ...options, env })
}

/** Ends a process from `spawnTied` and its group: politely, then by force. */
export async function stopGroup(child: ChildProcessWithoutNullStreams, signal: NodeJS.Signals): Promise<void> {
  const alive = child.exitCode === null && child.signalCode === null
  const exited = alive ? once(child, 'exit') : undefined
  child.kill(signal)
  await Promise.race([exited, sleep(3000, undefined, { ref: false })])
  try {
    process.kill(-child.pid!, 'SIGKILL')
  } catch {
    // The group is already empty.
  }
  await exited
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

/** Polls until `check` gives something truthy. An error thrown by `check` ends the wait. */
export async function waitFor<T>(what: string, check: () => T | Promise<T>, timeout = 60_000) {
  const deadline = Date.now() + timeout
  while (Date.now() < deadline) {
    const value = await check()
    if (value) return value
    await sleep(25)
  }
  throw new Error(`Timed out waiting for ${what}`)
}
