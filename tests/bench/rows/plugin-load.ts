import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { REPO } from '../../support/home.ts'
import type { Bench } from '../bench.ts'
import { median } from '../measure.ts'
import { under } from '../targets.ts'

/**
 * A plugin that loads ours inside the real host, and adds up the time of the import and of each call to set it up.
 * A host's whole start varies by far more than that, so the difference of two starts would say nothing.
 */
const stopwatch = (resultFile: string) => `
import { writeFileSync } from 'node:fs'
let total = 0
async function timed(work) {
  const start = performance.now()
  const result = await work()
  total += performance.now() - start
  writeFileSync(${JSON.stringify(resultFile)}, String(total))
  return result
}
const { default: plugin } = await timed(() => import(${JSON.stringify(join(REPO, 'index.ts'))}))
export default {
  id: plugin.id,
  setup: (...args) => timed(() => plugin.setup(...args)),
  server: (...args) => timed(() => plugin.server(...args)),
}`

export async function pluginLoad(bench: Bench) {
  const plugin = join(bench.scratch, 'stopwatch')
  const resultFile = join(bench.scratch, 'milliseconds')
  mkdirSync(plugin)
  writeFileSync(join(plugin, 'index.ts'), stopwatch(resultFile))

  const loads: number[] = []
  for (let run = 0; run < 3; run++) {
    await using _host = await bench.host({ plugin })
    loads.push(Number(readFileSync(resultFile, 'utf8')))
  }
  bench.report('Plugin load', { ms: median(loads) }, [under(15)])
}
