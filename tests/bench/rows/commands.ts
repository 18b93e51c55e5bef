import { type ProcessOptions, timeProcess } from '../measure.ts'
import type { RowGroup } from '../row.ts'

type Words = string[] | ((run: number) => string[])

export default {
  stores: ['v2-small', 'v2-large', 'v1-large', 'v2-many'],
  async run(bench) {
    const { typical, largest, tree, projects } = bench.store
    const env = { ...process.env, OPENCODE_DB: bench.copy() }
    const time = (words: Words, options: ProcessOptions = {}) =>
      timeProcess((run) => bench.cli(...(typeof words === 'function' ? words(run) : words)), {
        env,
        runs: 5,
        ...options,
      })
    // It loads every command, so that no row pays for compiling its own.
    time(['--help'], { runs: 1 })
    const baseline = { name: 'bare Node', ...timeProcess([process.execPath, '--eval', '']) }
    const row = (work: string, words: Words, options?: ProcessOptions) =>
      bench.report({ work: `CLI ${work}`, baseline, ours: time(words, options) })

    row('detail', [typical])
    if (largest) row('detail, largest', [largest], { runs: 3 })
    row('rename', (run) => ['rename', typical, `Title ${run}`])
    row('undo', ['undo'])
    row('pin or unpin', (run) => [run % 2 ? 'unpin' : 'pin', typical])
    row('move', (run) => ['move', typical, '--to', run % 2 ? projects[0]!.directory : bench.scratch])
    row("clean's plan", ['clean', '--older-than', '30d', '--archive', '--dry-run'], { runs: 3 })
    row('stores', ['stores'])
    row('doctor', ['doctor'], { runs: 3 })
    row('completion of ids', ['completions', 'bash', '--', 'archive', ''])
    row('completion of a begun id', ['completions', 'bash', '--', 'archive', typical.slice(0, 10)])

    const once = { runs: 1, warmUps: 0 }
    for (const [name, id] of Object.entries({ typical, largest, 'deep tree': tree })) {
      if (!id) continue
      row(`delete, ${name}`, ['delete', id, '--yes'], once)
      row(`undelete, ${name}`, ['undelete', id], once)
    }
  },
} satisfies RowGroup
