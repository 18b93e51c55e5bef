import { backup } from '../../state/snapshots.ts'
import { formatBytes } from '../../support/format.ts'
import { printable } from '../../support/text.ts'
import { defineCommand } from '../command.ts'

export default defineCommand({
  usage: ['backup'],
  summary: 'Take a snapshot of the whole store that is never pruned.',
  options: {},
  async run({ store, task, output }) {
    const snapshot = await backup({ store }, task)
    output(snapshot, () => `Saved a snapshot of ${formatBytes(snapshot.bytes)} to ${printable(snapshot.path)}`)
  },
})
