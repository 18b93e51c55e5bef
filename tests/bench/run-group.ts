// One group of rows on one store: run-group.ts GROUP STORE SEED. Exits 1 if a target is missed.
import { constants, copyFileSync, mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { flushToDisk } from '../../src/support/private-files.ts'
import { CLI } from '../support/cli.ts'
import { enterThrowawayHome } from '../support/home.ts'
import { startHost } from '../support/host.ts'
import { benchmarkStore, type Size, type StoreName } from './generate.ts'
import { formatRow, isMissed, type RowGroup } from './row.ts'

const [groupName, storeName, seed] = process.argv.slice(2) as [string, StoreName, string]
const home = enterThrowawayHome()
process.on('exit', () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }))
process.on('SIGINT', () => process.exit(130))

const group: RowGroup = (await import(`./rows/${groupName}.ts`)).default
const store = benchmarkStore(storeName, Number(seed))
const scratch = join(home, 'scratch')
mkdirSync(scratch)

let copied: string | undefined
function copy(): string {
  if (copied) return copied
  copied = join(scratch, 'store.db')
  copyFileSync(store.file, copied, constants.COPYFILE_FICLONE)
  // Otherwise the first write to be timed would wait for the whole copy to reach the disk.
  flushToDisk(copied)
  return copied
}

await using hosts = new AsyncDisposableStack()
await group.run({
  store,
  size: storeName.split('-')[1] as Size,
  scratch,
  copy,
  async host(options) {
    const place = { directory: store.projects[0]!.directory, env: { OPENCODE_DB: copy(), ...options?.env } }
    return hosts.use(await startHost({ generation: store.generation, service: true, ...options, ...place }))
  },
  cli: (...args) => [process.execPath, CLI, ...args],
  report(row) {
    console.log(formatRow(storeName, row))
    if (isMissed(row)) process.exitCode = 1
  },
})
