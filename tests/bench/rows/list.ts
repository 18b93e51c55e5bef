import { join } from 'node:path'
import { hostBinary } from '../../support/host.ts'
import { STORE_NAMES } from '../generate.ts'
import { timeProcess } from '../measure.ts'
import type { RowGroup } from '../row.ts'

export default {
  stores: STORE_NAMES,
  async run(bench) {
    // OpenCode 2.x is timed at its best, asking a service that is already running.
    const host = await bench.host()
    const cwd = host.directory
    const stdout = join(bench.scratch, 'list.txt')
    const theirs = [hostBinary(host.generation), 'session', 'list', '--max-count', '30']
    bench.report({
      work: 'CLI list, whole process',
      baseline: {
        name: 'opencode session list',
        ...timeProcess(theirs, { cwd, env: host.env, stdout, runs: host.generation === 'v2' ? 21 : 5 }),
      },
      ours: timeProcess(bench.cli('--db', host.store), { cwd, stdout, runs: 21 }),
      target: { timesFaster: 2 },
    })
  },
} satisfies RowGroup
