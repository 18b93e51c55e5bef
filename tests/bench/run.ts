// `npm run bench`: prints the speed table, with each row's baseline measured in the same run.
import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { availableParallelism, cpus } from 'node:os'
import { basename, join } from 'node:path'
import { parseArgs } from 'node:util'
import { benchmarkStore, STORE_NAMES, type StoreName } from './generate.ts'
import { HEADER, type RowGroup } from './row.ts'

const GROUP_NAMES = readdirSync(join(import.meta.dirname, 'rows')).map((file) => basename(file, '.ts'))

const USAGE = `npm run bench -- [--rows NAME,...] [--stores NAME,...|all] [--seed N]
  rows:   ${GROUP_NAMES.join(', ')}
  stores: ${STORE_NAMES.join(', ')}
Stores are generated on first use, and take about 8 GB of the temp folder for each seed.`

function refuse(problem: string): never {
  console.error(`${problem}\n${USAGE}`)
  process.exit(2)
}

function choose<Name extends string>(given: string | undefined, known: Name[]): Name[] | undefined {
  if (given === 'all') return known
  return given?.split(',').map((name) => known.find((one) => one === name) ?? refuse(`There is no ${name}.`))
}

const text = { type: 'string' } as const
const { values } = parseArgs({ options: { rows: text, stores: text, seed: text, help: { type: 'boolean' } } })
if (values.help) {
  console.log(USAGE)
  process.exit()
}
const seed = Number(values.seed ?? 1)
if (!Number.isInteger(seed)) refuse('The seed must be a whole number.')
const chosenStores = choose(values.stores, STORE_NAMES)

const runs: [string, StoreName][] = []
for (const name of choose(values.rows, GROUP_NAMES) ?? GROUP_NAMES) {
  const group: RowGroup = (await import(`./rows/${name}.ts`)).default
  for (const store of chosenStores ?? group.stores) {
    benchmarkStore(store, seed)
    runs.push([name, store])
  }
}

console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.versions.node}, seed ${seed}\n`)
console.log(HEADER)
const failed = runs.filter((run) => {
  const args = [join(import.meta.dirname, 'run-group.ts'), ...run, String(seed)]
  return spawnSync(process.execPath, args, { stdio: 'inherit' }).status !== 0
})
if (failed.length > 0) {
  console.error(`\nMissed a target or failed: ${failed.map((run) => run.join(' on ')).join(', ')}`)
  process.exitCode = 1
}
