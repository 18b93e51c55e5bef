import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import type { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { buildIndex } from '../../../src/search/index/build.ts'
import { run } from '../../support/host-process.ts'
import { popupCommand, startDisplay } from '../../support/window.ts'
import { type Measured, median, peakMb, timeCall } from '../measure.ts'
import { sampleQueries } from '../queries.ts'
import type { Bench, RowGroup } from '../row.ts'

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

async function timeLikeScan(store: string, { store: { generation } }: Bench) {
  using db = new DatabaseSync(store, { readOnly: true })
  const table = generation === 'v2' ? 'session_message' : 'part'
  const scan = db.prepare(`SELECT count(*) FROM ${table} WHERE data LIKE '%no such words%'`)
  return { name: 'one LIKE scan', ms: (await timeCall(() => scan.get(), { runs: 3 })).ms }
}

async function timeFeatures(bench: Bench, env: NodeJS.ProcessEnv): Promise<void> {
  const store = bench.copy()
  const { largest, typical } = bench.store
  await buildIndex({ store })
  const baseline = await timeLikeScan(store, bench)
  const queries = [...new Set(sampleQueries(store))].filter((query) => query.length > 2)
  const used = await run(process.execPath, [helper('window-timings.ts'), store, largest ?? typical, ...queries], {
    env,
  })
  if (used.code !== 0) throw new Error(used.stderr)
  const { rows, instant, manyPreviews, preview, search, archive, report, restingMb, textSize, stall } = JSON.parse(
    used.stdout,
  )

  for (const [work, ours] of Object.entries<Measured>(instant)) {
    bench.report({ work: `${work}, ${rows} rows`, ours, target: { underMs: 30 } })
  }
  bench.report({ work: `Preview of ${largest ? 'the largest' : 'a'} session`, ours: preview })
  bench.report({ work: `Preview, ${manyPreviews.count} in a row`, ours: manyPreviews })
  bench.report({ work: 'Window search, key to hits, median', baseline, ours: search })
  bench.report({ work: 'Window search, key to hits, worst', baseline, ours: { ms: search.worst } })
  bench.report({ work: 'Archive or restore, key to list', ours: archive })
  bench.report({ work: 'First Database report', ours: report, note: { text: `${Math.round(restingMb)} MB at rest` } })
  bench.report({ work: 'Text size, with two reports open', ours: textSize })
  bench.report({ work: 'Longest GTK stall', ours: stall, target: { underMs: 50 }, note: { text: stall.during } })
}

export default {
  stores: ['v2-small', 'v1-small', 'v2-large', 'v1-large', 'v2-many', 'v1-many'],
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

    await timeFeatures(bench, env)
  },
} satisfies RowGroup
