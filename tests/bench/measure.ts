// Times and peak memory.
import { spawnSync } from 'node:child_process'
import { closeSync, openSync, readFileSync } from 'node:fs'
import type { RunOptions } from '../support/host-process.ts'

export interface Measured {
  ms: number
  peakMb?: number
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!
}

/** The most memory that a running process has held. */
export function peakMb(pid = process.pid): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024
}

export interface ProcessOptions extends RunOptions {
  runs?: number
  /** Runs that come first and are not counted. */
  warmUps?: number
  /** Is called before each run, and is not timed. */
  before?(): unknown
  /** A file for its output, which is otherwise thrown away. */
  stdout?: string
  /** Also measures peak memory, through GNU time, which adds a millisecond or so. */
  memory?: boolean
}

/** For work that takes seconds, or that is slow only the first time. */
export const ONCE = { runs: 1, warmUps: 0 }

/** The median time of a whole process, which must succeed. */
export function timeProcess(command: string[], options: ProcessOptions = {}): Measured {
  const { runs = 9, warmUps = 1, cwd = process.cwd(), env = process.env, stdout = '/dev/null', memory } = options
  const [program, ...args] = memory ? ['time', '--format=\\n%M', ...command] : command
  const results = Array.from({ length: warmUps + runs }, () => {
    options.before?.()
    const output = openSync(stdout, 'w')
    const start = performance.now()
    const { status, stderr, error } = spawnSync(program!, args, {
      cwd,
      env: { ...env, PWD: cwd },
      stdio: ['ignore', output, 'pipe'],
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    })
    const ms = performance.now() - start
    closeSync(output)
    if (status !== 0) throw new Error(`${command.join(' ')} failed:\n${error ?? stderr}`)
    return { ms, peakMb: Number(stderr.trim().split('\n').at(-1)) / 1024 }
  }).slice(warmUps)
  const ms = median(results.map(({ ms }) => ms))
  return memory ? { ms, peakMb: Math.max(...results.map(({ peakMb }) => peakMb)) } : { ms }
}
