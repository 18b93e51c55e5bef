import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import type { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { buildIndex } from '../../../src/search/index/build.ts'
import { run } from '../../support/host-process.ts'
import { popupCommand, startDisplay } from '../../support/window.ts'
import { vocabulary } from '../generate.ts'
import { type Measured, median, peakMb } from '../measure.ts'
import type { RowGroup } from '../row.ts'

const RUNS = 15
/** Long enough for the whole list and the preview to have loaded. */
const SETTLING_TIME = 2500

const helper = (name: string) => join(import.meta.dirname, '../../support', name)

/** From the start of the process until it says that its first frame is drawn. */
async function timeStart([program, ...args]: string[], env: NodeJS.ProcessEnv, stay: number): Promise<Measured> {
  const start = performance.now()
  const child = spawn(program!, args, { env, stdio: ['ignore', 'ignore', 'inherit', 'pipe'] })
  await once(child.stdio[3] as Readable, 'data')
  const ms = performance.now() - start
  await sleep(stay)
  const measured = { ms, peakMb: peakMb(child.pid) }
  child.kill('SIGKILL')
  await once(child, 'close')
  return measured
}

export default {
  stores: ['v2-small', 'v2-large', 'v1-large', 'v2-many'],
  async run(bench) {
    await using display = await startDisplay()
    const env = { ...process.env, ...display.env, GTK_A11Y: 'none', SESSION_POPUP_READY_FD: '3' }
    const empty = [process.execPath, helper('window-empty.mjs')]
    const ours = [...popupCommand(), '--db', bench.store.file]

    await timeStart(ours, env, SETTLING_TIME)
    const settled = await Promise.all([empty, ours].map((command) => timeStart(command, env, SETTLING_TIME)))
    const times: number[][] = [[], []]
    for (let round = 0; round < RUNS; round++) {
      for (const [index, command] of [empty, ours].entries()) times[index]!.push((await timeStart(command, env, 0)).ms)
    }
    bench.report({
      work: 'Window, start to a frame with rows',
      baseline: { name: 'empty node-gtk window', ...settled[0], ms: median(times[0]!) },
      ours: { ...settled[1], ms: median(times[1]!) },
      target: { timesAsLong: 1.6, underMb: 150 },
    })

    const { file, largest, typical } = bench.store
    const { words, identifiers } = vocabulary(bench.store.seed)
    const searched = bench.size === 'large' && bench.store.generation === 'v2'
    const queries = searched
      ? [5, 50, 500, 2000].flatMap((rank) => [words[rank]!, identifiers[rank / 5]!.slice(2)])
      : []
    if (searched) await buildIndex({ store: file })
    const used = await run(process.execPath, [helper('window-timings.ts'), file, largest ?? typical, ...queries], {
      env,
    })
    if (used.code !== 0) throw new Error(used.stderr)
    const { rows, timings, stall, preview, search } = JSON.parse(used.stdout)
    for (const [work, ms] of Object.entries<number>(timings)) {
      bench.report({ work: `${work}, ${rows} rows`, ours: { ms }, target: { underMs: 30 } })
    }
    bench.report({ work: `Preview of ${largest ? 'the largest' : 'a'} session`, ours: { ms: preview } })
    if (searched) bench.report({ work: 'Window search, key to hits', ours: { ms: search } })
    bench.report({ work: 'Longest GTK stall', ours: { ms: stall }, target: { underMs: 50 } })
  },
} satisfies RowGroup
