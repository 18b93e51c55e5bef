import { join } from 'node:path'
import { hostBinary } from '../../support/host.ts'
import { STORE_NAMES } from '../generate.ts'
import { median, timeProcess } from '../measure.ts'
import type { RowGroup } from '../row.ts'

export default {
  stores: STORE_NAMES,
  async run(bench) {
    // OpenCode 2.x is timed at its best, asking a service that is already running.
    const host = await bench.host()
    const cwd = host.directory
    const stdout = join(bench.scratch, 'list.txt')
    const theirs = [hostBinary(host.generation), 'session', 'list', '--max-count', '30']
    // In turns, since the machine's speed drifts by more than the margin between the two.
    const rounds = Array.from({ length: host.generation === 'v2' ? 31 : 7 }, (_, round) => {
      const options = { cwd, stdout, runs: 1, warmUps: round === 0 ? 1 : 0 }
      return [timeProcess(theirs, { ...options, env: host.env }), timeProcess(bench.cli('--db', host.store), options)]
    })
    const side = (index: number) => ({ ...rounds[0]![index], ms: median(rounds.map((round) => round[index]!.ms)) })
    bench.report({
      work: 'CLI list, whole process',
      baseline: { name: 'opencode session list', ...side(0) },
      ours: side(1),
      target: { timesFaster: 2 },
    })
  },
} satisfies RowGroup
