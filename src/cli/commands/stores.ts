import { listStores, type StoreFile } from '../../maintenance/recovery/stores.ts'
import { migratedFrom } from '../../opencode/describe.ts'
import { formatBytes, formatCount, relativeTime } from '../../support/format.ts'
import { hostDataDir, withTilde } from '../../support/paths.ts'
import { oneLine } from '../../support/text.ts'
import { defineCommand } from '../command.ts'
import { alignColumns } from '../table.ts'
import { warn } from '../terminal.ts'

function table(stores: StoreFile[]): string {
  if (stores.length === 0) return `There is no OpenCode store in ${withTilde(hostDataDir())}.`
  const rows = stores.map(({ kind, inUse, generation, migrated, sessions, bytes, modified, path }) => [
    inUse ? `${kind}, in use` : kind,
    generation && migrated ? `${migratedFrom(generation)} and ${generation}` : (generation ?? 'unreadable'),
    generation ? formatCount(sessions) : '-',
    formatBytes(bytes),
    relativeTime(modified),
    oneLine(withTilde(path), Infinity),
  ])
  return alignColumns([['KIND', 'FORMAT', 'SESSIONS', 'SIZE', 'WRITTEN', 'FILE'], ...rows], [2, 3]).join('\n')
}

export default defineCommand({
  usage: ['stores'],
  summary: 'List every OpenCode store on this account, and our snapshots of them.',
  options: {},
  async run({ store, output }) {
    const stores = await listStores({ store })
    output(stores, () => table(stores))
    for (const { problem } of stores) if (problem) warn(problem)
  },
})
