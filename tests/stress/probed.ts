import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { CLI } from '../support/cli.ts'

interface Options {
  env?: object
  /** The probe's step, counted from 0, and the milliseconds after it. */
  killAt?: { step: number; delay: number }
}

/** Runs the CLI under the probe. `times` says when it reached each step. */
export async function runProbed(args: string[], { env, killAt }: Options = {}) {
  const child = spawn(process.execPath, ['--import', join(import.meta.dirname, 'probe.mjs'), CLI, ...args], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
  })
  const kill = () => child.kill('SIGKILL')
  const times: number[] = []
  child.stdio[3]!.on('data', (marks) => {
    for (const _ of marks) {
      if (times.length === killAt?.step) killAt.delay < 1 ? kill() : setTimeout(kill, killAt.delay)
      times.push(performance.now())
    }
  })
  const [stderr, [code, signal]] = await Promise.all([text(child.stderr!), once(child, 'close')])
  return { code, killed: signal === 'SIGKILL', stderr, times }
}

/** Runs a command undisturbed, to learn its steps and their lengths. */
export async function rehearse(args: string[]) {
  const { code, stderr, times } = await runProbed(args)
  assert.equal(code, 0, stderr)
  return times.slice(1).map((time, step) => time - times[step])
}
