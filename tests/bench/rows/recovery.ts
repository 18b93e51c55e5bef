import { copyFixture } from '../../support/stores.ts'
import { timeProcess } from '../measure.ts'
import type { RowGroup } from '../row.ts'

export default {
  stores: ['v1-large'],
  async run(bench) {
    copyFixture('v2')
    const from = ['--from', bench.store.file]
    const largest = bench.store.largest ?? bench.store.typical
    bench.report({
      work: 'List a whole store as stranded',
      ours: timeProcess(bench.cli('stranded', ...from), { runs: 3 }),
    })
    bench.report({
      work: 'Recover the largest session into v2',
      ours: timeProcess(bench.cli('recover', largest, ...from), { runs: 1, warmUps: 0 }),
    })
  },
} satisfies RowGroup
