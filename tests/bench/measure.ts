// Times and peak memory. Every time is a median over warm runs.
import { spawnSync } from 'node:child_process'
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs'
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

/** Times work in this process. There is no warm-up, so `runs: 1` times a first call. */
export async function timeCall(work: (run: number) => unknown, { runs = 5 } = {}): Promise<Measured> {
  writeFileSync('/proc/self/clear_refs', '5') // starts the peak afresh
  const times: number[] = []
  for (let run = 0; run < runs; run++) {
    const start = performance.now()
    await work(run)
    times.push(performance.now() - start)
  }
  return { ms: median(times), peakMb: peakMb() }
}

export interface ProcessOptions extends RunOptions {
  runs?: number
  /** Runs that come first and are not counted. */
  warmUps?: number
  /** A file for its output, which is otherwise thrown away. */
  stdout?: string
}

/** Times a whole process, which must succeed. Give a function to vary the command from run to run. */
export function timeProcess(command: string[] | ((run: number) => string[]), options: ProcessOptions = {}): Measured {
  const { runs = 7, warmUps = 1, cwd = process.cwd(), env = process.env, stdout = '/dev/null' } = options
  const results = Array.from({ length: warmUps + runs }, (_, run) => {
    const words = typeof command === 'function' ? command(run) : command
    const output = openSync(stdout, 'w')
    const start = performance.now()
    const { status, stderr } = spawnSync('time', ['--format=\\n%M', ...words], {
      cwd,
      env: { ...env, PWD: cwd },
      stdio: ['ignore', output, 'pipe'],
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    })
    const ms = performance.now() - start
    closeSync(output)
    if (status !== 0) throw new Error(`${words.join(' ')} failed:\n${stderr}`)
    return { ms, peakMb: Number(stderr.trim().split('\n').at(-1)) / 1024 }
  }).slice(warmUps)
  return { ms: median(results.map(({ ms }) => ms)), peakMb: Math.max(...results.map(({ peakMb }) => peakMb)) }
}
