// A watcher stands in for a limit: Node's unused reservations would take half of an rlimit, and a cgroup needs rights.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { text } from 'node:stream/consumers'

const SAMPLE_MS = 2

/** The kernel's record of the most that the process has held, so a peak between two samples is not missed. */
function peakBytes(pid: number): number {
  // A process that is ending no longer has the line.
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) * 1024
}

/** Runs Node, and kills it once its memory passes the cap. Throws unless it succeeds. */
export async function runCapped(args: string[], capBytes: number) {
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'pipe'] })
  let peak = 0
  const watcher = setInterval(() => {
    peak = Math.max(peak, peakBytes(child.pid!))
    if (peak > capBytes) child.kill('SIGKILL')
  }, SAMPLE_MS)
  child.on('exit', () => clearInterval(watcher))

  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
  if (peak > capBytes) throw new Error(`${args.join(' ')} passed the cap of ${capBytes / 1e6} MB`)
  if (code !== 0) throw new Error(`${args.join(' ')} exited with ${code}: ${stderr}`)
  return { stdout, peakBytes: peak }
}
