import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { archive, restore } from '../../../src/changes/archive.ts'
import { timeCall, timeProcess } from '../measure.ts'
import type { RowGroup } from '../row.ts'

export default {
  stores: ['v2-large', 'v1-large'],
  async run(bench) {
    const store = bench.copy()
    const id = bench.store.typical
    const snapshot = join(bench.scratch, 'snapshot.db')
    const vacuum = () => {
      using db = new DatabaseSync(store, { readOnly: true })
      db.prepare('VACUUM INTO ?').run(snapshot)
    }
    const baseline = { name: 'VACUUM INTO', ...(await timeCall(vacuum, { runs: 1 })) }
    rmSync(snapshot)

    // A small store gets a whole snapshot before each change, by design, so no target applies to it.
    const timesFaster = (ratio: number) => (bench.size === 'small' ? undefined : { timesFaster: ratio })
    bench.report({
      work: 'Archive or restore, in process',
      baseline,
      ours: await timeCall((run) => (run % 2 ? restore : archive)({ store, ids: [id] }), { runs: 10 }),
      target: timesFaster(100),
    })
    bench.report({
      work: 'Archive or restore, CLI',
      baseline,
      ours: timeProcess((run) => bench.cli(run % 2 ? 'restore' : 'archive', id, '--db', store), { runs: 9 }),
      target: timesFaster(25),
    })
  },
} satisfies RowGroup
