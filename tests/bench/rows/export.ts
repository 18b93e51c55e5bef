import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { hostBinary } from '../../support/host.ts'
import { timeProcess } from '../measure.ts'
import type { RowGroup } from '../row.ts'

export default {
  stores: ['v2-large', 'v1-large'],
  async run(bench) {
    const host = await bench.host()
    const id = bench.store.largest ?? bench.store.typical
    const words = host.generation === 'v2' ? ['session', 'export', id] : ['export', id]
    const theirs = {
      cwd: host.directory,
      env: host.env,
      runs: 3,
      warmUps: 0,
      stdout: join(bench.scratch, 'theirs.json'),
    }
    const baseline = {
      name: `opencode ${words.slice(0, -1).join(' ')}`,
      ...timeProcess([hostBinary(host.generation), ...words], theirs),
    }
    await host.stop()

    // Only the large stores have a session that takes longer to write than a process takes to start.
    const target = (timesFaster: number) => (bench.store.largest ? { timesFaster, underMb: 150 } : undefined)
    const out = join(bench.scratch, 'out')
    const ours = (...args: string[]) =>
      timeProcess(
        () => {
          rmSync(out, { recursive: true, force: true })
          return bench.cli(...args, '--db', host.store, '--out', out)
        },
        { runs: 5 },
      )
    bench.report({
      work: 'Export of the largest session',
      baseline,
      ours: ours('export', id),
      target: target(5),
    })
    bench.report({
      work: 'Transcript of the largest session',
      baseline,
      ours: ours('transcript', id),
      target: target(2),
    })
  },
} satisfies RowGroup
