import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { diskReport } from '../../../src/reports/disk/disk.ts'
import { timeCall, timeProcess } from '../measure.ts'
import type { RowGroup } from '../row.ts'

export default {
  stores: ['v2-large', 'v1-large'],
  async run(bench) {
    const store = bench.copy()
    const { causes, fileBytes } = await diskReport({ store })
    const share = causes.reduce((sum, { bytes, inStore }) => sum + (inStore ? bytes : 0), 0) / fileBytes
    bench.report({
      work: 'Disk by cause, whole process',
      ours: timeProcess(bench.cli('disk', '--db', store), { runs: 3, warmUps: 0 }),
      target: { underMs: 5000 },
      note: { text: `accounts for ${(100 * share).toFixed(1)}%`, met: Math.abs(share - 1) <= 0.02 },
    })

    const db = new DatabaseSync(store, { enableForeignKeyConstraints: false })
    const sessions = bench.store.generation === 'v2' ? 'session_v2' : 'session'
    db.exec(`DELETE FROM ${sessions} WHERE rowid % 10 = 0`)
    const vacuum = await timeCall(() => db.prepare('VACUUM INTO ?').run(join(bench.scratch, 'vacuumed.db')), {
      runs: 1,
    })
    db.close()
    bench.report({
      work: 'Reclaim, with every row verified',
      baseline: { name: 'one VACUUM INTO', ms: vacuum.ms },
      ours: timeProcess(bench.cli('reclaim', '--yes', '--db', store), { runs: 1, warmUps: 0 }),
    })
  },
} satisfies RowGroup
