import { statSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { buildIndex } from '../../../src/search/index/build.ts'
import { search } from '../../../src/search/search.ts'
import { runBun } from '../../support/host.ts'
import { type Measured, median, timeCall, timeProcess } from '../measure.ts'
import { COUNT_A_WRITE, sampleQueries } from '../queries.ts'
import type { RowGroup } from '../row.ts'

const TOOL_TIMER = new URL('../time-search-tool.ts', import.meta.url).pathname

export default {
  stores: ['v2-large', 'v1-large'],
  async run(bench) {
    const store = bench.copy()
    using db = new DatabaseSync(store)
    const isV2 = !!db.prepare(`SELECT 1 FROM sqlite_schema WHERE name = 'session_v2'`).get()
    const tables = isV2 ? ['session_message'] : ['message', 'part']
    // On a small store the baselines take less time than opening a file does.
    const unlessSmall = <Target>(target: Target) => (bench.size === 'small' ? undefined : target)

    const parseAll = () => {
      for (const table of tables)
        for (const { data } of db.prepare(`SELECT data FROM ${table}`).iterate()) JSON.parse(String(data))
    }
    const parsing = { name: 'parsing every message', ...(await timeCall(parseAll, { runs: 1 })) }
    let bytes = 0
    const build = await timeCall(async () => ({ bytes } = await buildIndex({ store })), { runs: 1 })
    const share = bytes / statSync(store).size
    bench.report({
      work: 'First index',
      baseline: parsing,
      ours: build,
      target: unlessSmall({ timesAsLong: 4 }),
      note: { text: `${(100 * share).toFixed(1)}% of the store`, met: unlessSmall(share <= 0.1) },
    })

    const like = db.prepare(`SELECT count(*) FROM ${tables.at(-1)} WHERE data LIKE '%no such words%'`)
    const baseline = { name: 'one LIKE scan', ...(await timeCall(() => like.get(), { runs: 3 })) }
    const report = (door: string, times: number[]) => {
      const row = (which: string, ours: Measured, timesFaster: number) =>
        bench.report({ work: `Search, ${door}, ${which}`, baseline, ours, target: unlessSmall({ timesFaster }) })
      row('median', { ms: median(times) }, 50)
      row('worst', { ms: Math.max(...times) }, 10)
    }

    const queries = sampleQueries(store)
    const inProcess: number[] = []
    for (const query of queries) {
      const times: number[] = []
      for (let run = 0; run < 3; run++) {
        db.prepare(COUNT_A_WRITE).run(bench.store.typical)
        times.push((await timeCall(() => search({ store, query }), { runs: 1 })).ms)
      }
      inProcess.push(median(times))
      if (process.env.BENCH_VERBOSE) console.error(median(times).toFixed(1), query)
    }
    report('in process', inProcess)

    const afterCheckpoints: number[] = []
    for (const query of queries) {
      db.prepare(COUNT_A_WRITE).run(bench.store.typical)
      db.exec('PRAGMA wal_checkpoint')
      afterCheckpoints.push((await timeCall(() => search({ store, query }), { runs: 1 })).ms)
    }
    bench.report({ work: 'Search after a checkpoint, median', baseline, ours: { ms: median(afterCheckpoints) } })

    const tool = await runBun([TOOL_TIMER, bench.store.typical, ...queries], {
      env: { ...process.env, OPENCODE_DB: store },
    })
    if (tool.code !== 0) throw new Error(tool.stderr)
    report('tool', JSON.parse(tool.stdout))

    // In turns with a start that searches nothing, since the machine's speed drifts by more than a search takes.
    const once = (...args: string[]) =>
      timeProcess(bench.cli(...args), { runs: 1, warmUps: 0, stdout: join(bench.scratch, 'hits.txt') }).ms
    const lessStart = (query: string) => once('-s', query, '--db', store) - once('-s', 'word', '--help')
    report(
      'CLI less start',
      queries.map((query) => median(Array.from({ length: 5 }, () => lessStart(query)))),
    )

    bench.report({
      work: 'Search of tool output, no match',
      baseline: parsing,
      ours: await timeCall(() => search({ store, query: '"no such words"', toolOutput: true }), { runs: 1 }),
    })
  },
} satisfies RowGroup
