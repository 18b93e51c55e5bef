// npm run stress -- [--seed N] [NAME...]. A name picks the scenarios that start with it.
import { spawnSync } from 'node:child_process'
import { rmSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { Random } from '../bench/generate/random.ts'
import { enterThrowawayHome } from '../support/home.ts'
import type { Scenario } from './scenario.ts'
import busyHost from './scenarios/busy-host.ts'
import clean from './scenarios/clean.ts'
import fullDisk from './scenarios/full-disk.ts'
import giantRows from './scenarios/giant-rows.ts'
import indexing from './scenarios/indexing.ts'
import kill from './scenarios/kill.ts'
import redact from './scenarios/redact.ts'

const SCENARIOS: Record<string, Scenario> = {
  ...kill,
  ...fullDisk,
  ...busyHost,
  ...clean,
  ...redact,
  ...indexing,
  ...giantRows,
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: 'string', default: '1' }, child: { type: 'string' } },
})

async function runHere(name: string) {
  const start = performance.now()
  const say = (verdict, text) =>
    console.log(`${verdict}  ${name} (${Math.round((performance.now() - start) / 1000)} s): ${text}`)
  try {
    say('ok  ', await SCENARIOS[name].run(new Random(Number(values.seed))))
    process.exit(0)
  } catch (error) {
    say('FAIL', String(error).split('\n')[0])
    console.error(error)
    process.exit(1)
  }
}

function passesInOwnProcess(name: string) {
  const home = enterThrowawayHome()
  const mounts = SCENARIOS[name].ownMounts ? ['unshare', '--map-root-user', '--mount'] : []
  const [program, ...args] = [...mounts, process.execPath, import.meta.filename, '--child', name, '--seed', values.seed]
  const { status, signal, error } = spawnSync(program, args, { stdio: 'inherit' })
  if (status === null) console.log(`FAIL  ${name}: ${error ?? signal}`)
  rmSync(home, { recursive: true, force: true, maxRetries: 5 })
  return status === 0
}

if (values.child) await runHere(values.child)

const names = Object.keys(SCENARIOS)
const unknown = positionals.find((start) => !names.some((name) => name.startsWith(start)))
if (unknown || !/^\d+$/.test(values.seed)) {
  console.error(`Usage: npm run stress -- [--seed N] [NAME...], with names from: ${names.join(', ')}`)
  process.exit(2)
}
const chosen = names.filter((name) => positionals.length === 0 || positionals.some((start) => name.startsWith(start)))
process.exitCode = chosen.map(passesInOwnProcess).every(Boolean) ? 0 : 1
