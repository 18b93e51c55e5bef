import { realpathSync } from 'node:fs'
import { DatabaseSync } from 'node:sqlite'
import { reportCachePath } from '../../../src/reports/cache/file.ts'
import { removeDatabase } from '../../../src/support/private-files.ts'
import { hostBinary } from '../../support/host.ts'
import { timeProcess } from '../measure.ts'
import { COUNT_A_WRITE } from '../queries.ts'
import type { RowGroup } from '../row.ts'

export default {
  stores: ['v2-large', 'v1-large'],
  async run(bench) {
    const host = await bench.host()
    const words = host.generation === 'v2' ? ['stats', '--all', '--full'] : ['stats', '--models']
    const theirs = timeProcess([hostBinary(host.generation), ...words], {
      cwd: host.directory,
      env: host.env,
      runs: 1,
      warmUps: 0,
    })
    const baseline = { name: `opencode ${words.join(' ')}`, ...theirs }
    const stats = bench.cli('stats', '--db', host.store)
    const withoutCache = () => {
      removeDatabase(reportCachePath(realpathSync(host.store)))
      return stats
    }
    timeProcess(bench.cli('stats', '--help'), { runs: 1 })

    const first = timeProcess(withoutCache, { runs: 3, warmUps: 0 })
    bench.report({ work: 'Database report, first', baseline, ours: first, target: { timesFaster: 2 } })
    // On a small store a fiftieth of the baseline is less than Node takes to start.
    const target = bench.size === 'small' ? undefined : { timesFaster: 50 }
    bench.report({ work: 'Database report, again', baseline, ours: timeProcess(stats), target })
    bench.report({ work: 'Usage, again', baseline, ours: timeProcess(bench.cli('usage', '--db', host.store)), target })
    using db = new DatabaseSync(host.store, { timeout: 5000 })
    const afterAWrite = () => {
      db.prepare(COUNT_A_WRITE).run(bench.store.typical)
      return stats
    }
    bench.report({ work: 'Database report, after a write', baseline, ours: timeProcess(afterAWrite), target })
    const afterACheckpoint = () => {
      afterAWrite()
      db.exec('PRAGMA wal_checkpoint')
      return stats
    }
    bench.report({ work: 'Database report, after a checkpoint', baseline, ours: timeProcess(afterACheckpoint) })
    const { largest, typical } = bench.store
    bench.report({
      work: 'Stats of the largest session',
      ours: timeProcess(bench.cli('stats', largest ?? typical, '--db', host.store), { runs: 3 }),
    })
  },
} satisfies RowGroup
