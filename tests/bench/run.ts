// `npm run bench`: prints the table of docs/performance.md, and exits 1 if a target is missed.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { availableParallelism, cpus } from 'node:os'
import { join, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { enterThrowawayHome } from '../support/home.ts'
import { generations } from '../support/host.ts'
import { Bench } from './bench.ts'
import { benchmarkStore, SIZES } from './generate.ts'
import { backup } from './rows/backup.ts'
import { commands, doctor, list, reports, saving, search, secrets } from './rows/cli.ts'
import { pluginLoad } from './rows/plugin-load.ts'
import { recall } from './rows/recall.ts'
import { window } from './rows/window.ts'
import { type Results, table } from './targets.ts'

/** In the order of the table. */
const ROWS = { list, commands, search, saving, reports, backup, doctor, secrets, window, plugin: pluginLoad }

const USAGE = `npm run bench -- [--size SIZE] [--rows NAME,...] [--stores v2,v1] [--keep DIR] [--seed N] [--recall FILE,...]
  --size  ${SIZES.join(', ')}; by default 2GB
  --rows  ${Object.keys(ROWS).join(', ')}
  --keep  Keep the generated stores in this folder, and use those that are there
  --recall  Measure how often search finds the right session in this data. No other row runs unless --rows names it`

function refuse(problem: string): never {
  console.error(`${problem}\n${USAGE}`)
  process.exit(2)
}

const oneOf = <Name extends string>(known: readonly Name[], name: string) =>
  known.find((one) => one === name) ?? refuse(`There is no ${name}.`)
const someOf = <Name extends string>(known: readonly Name[], names?: string) =>
  names?.split(',').map((name) => oneOf(known, name)) ?? known

const text = { type: 'string' } as const
const { values } = parseArgs({
  options: { size: text, rows: text, stores: text, keep: text, recall: text, seed: text, help: { type: 'boolean' } },
})
if (values.help) {
  console.log(USAGE)
  process.exit()
}
const size = oneOf(SIZES, values.size ?? '2GB')
const rows = values.recall && !values.rows ? [] : someOf(Object.keys(ROWS), values.rows)
const seed = Number(values.seed ?? 1)
if (!Number.isInteger(seed)) refuse('The seed must be a whole number.')
// npm runs a script in the package's folder, and says in INIT_CWD where it was typed.
const typedPath = (path: string) => resolve(process.env.INIT_CWD ?? '', path)
const kept = values.keep && typedPath(values.keep)
const recallFiles = values.recall?.split(',').map(typedPath) ?? []
if (kept) mkdirSync(kept, { recursive: true })

const progress = (doing: string) => process.stderr.isTTY && console.error(`${Math.round(process.uptime())} s: ${doing}`)

let home: string | undefined
const removeHome = () => home && rmSync(home, { recursive: true, force: true, maxRetries: 5 })
process.on('exit', removeHome)
process.on('SIGINT', () => process.exit(130))

const columns = new Map<string, Results>()
for (const generation of someOf(generations, values.stores)) {
  home = enterThrowawayHome()
  progress(`the ${generation} store`)
  const bench = rows.length > 0 ? new Bench(benchmarkStore(kept || home, generation, size, seed), size) : undefined
  const results: Results = bench?.results ?? new Map()
  for (const name of rows) {
    progress(`${name} on ${generation}`)
    try {
      await ROWS[name](bench)
    } catch (error) {
      console.error(`The rows of ${name} failed on ${generation}:`, error)
      process.exitCode = 1
    }
  }
  for (const file of recallFiles) {
    for (const row of await recall(file, generation, mkdtempSync(join(home, 'recall-')))) results.set(...row)
  }
  columns.set(generation, results)
  if ([...results.values()].flat().some(({ met }) => !met)) process.exitCode = 1
  removeHome()
}

progress(`done, on ${availableParallelism()} cores of ${cpus()[0]?.model}, with Node ${process.versions.node}`)
console.log(table(columns))
