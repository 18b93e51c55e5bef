import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import type { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { run } from '../../support/host-process.ts'
import { popupCommand, startDisplay } from '../../support/window.ts'
import type { Bench } from '../bench.ts'
import { type Measured, median } from '../measure.ts'
import { sampleQueries } from '../queries.ts'
import { atMost, under, underMb } from '../targets.ts'

const WARM_UPS = 2
const RUNS = 11

const helper = (name: string) => join(import.meta.dirname, '../../support', name)

/** From the start of the process until it says that its first frame is drawn. It is then left open for `lingerMs`. */
async function timeStart([program, ...args]: string[], env: NodeJS.ProcessEnv, lingerMs = 0): Promise<number> {
  const start = performance.now()
  const child = spawn(program!, args, { env, stdio: ['ignore', 'ignore', 'inherit', 'pipe'] })
  const closed = once(child, 'close')
  const drawn = await Promise.race([once(child.stdio[3] as Readable, 'data'), closed.then(() => false)])
  const ms = performance.now() - start
  if (!drawn) throw new Error(`${args.join(' ')} ended without drawing.`)
  await sleep(lingerMs)
  child.kill('SIGKILL')
  await closed
  return ms
}

export async function window(bench: Bench) {
  const { file, largest } = bench.store
  bench.index()
  await using display = await startDisplay()
  const env = { ...process.env, ...display.env, GTK_A11Y: 'none', SESSION_POPUP_READY_FD: '3' }

  // As after anyone's first use, its code is compiled. A window that is killed at its first frame saves none of that.
  await timeStart([...popupCommand(), '--db', file], env, 3000)
  const { words, sentences } = sampleQueries(bench.store)
  const queries = new Set([...words, ...sentences])
  const used = await run(process.execPath, [helper('window-timings.ts'), file, largest!, ...queries], { env })
  if (used.code !== 0) throw new Error(used.stderr)
  const { instant, preview, search, archive, mostMb, textSize, stall } = JSON.parse(used.stdout)

  const empty: number[] = []
  const ours: number[] = []
  for (let round = 0; round < WARM_UPS + RUNS; round++) {
    empty.push(await timeStart([process.execPath, helper('window-empty.mjs')], env))
    ours.push(await timeStart([...popupCommand(), '--db', file], env))
  }
  const baseline = { name: 'an empty node-gtk window', ms: median(empty.slice(WARM_UPS)) }
  bench.report('Window, start to rows', { ms: median(ours.slice(WARM_UPS)) }, [atMost(1.75, baseline)])

  const keys: Measured[] = [...Object.values(instant), preview, search, archive, textSize]
  const quick = under(bench.bySize(100, 250))
  bench.report('Window, from a key to its result', { ms: Math.max(...keys.map(({ ms }) => ms)) }, [quick])
  bench.report('Window, longest stall', stall, [quick])
  bench.report('Window memory after any use', { peakMb: mostMb }, [underMb(bench.bySize(250, 400))])
}
