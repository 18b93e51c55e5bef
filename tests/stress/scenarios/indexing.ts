// The search tool starts the first index of a 2 GB store, inside real OpenCode, which must go on answering.
import assert from 'node:assert/strict'
import { statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { indexPath } from '../../../src/search/index/schema.ts'
import { benchmarkStore, vocabulary } from '../../bench/generate.ts'
import { median, peakMb } from '../../bench/measure.ts'
import { home } from '../../support/home.ts'
import { startHost, waitFor } from '../../support/host.ts'
import { sql } from '../../support/stores.ts'
import { forEachGeneration } from '../scenario.ts'

const LONGEST_ANSWER_MS = 1000

/** Asks the host for a session, over and over until `work` is done, and gives how long each answer took. */
async function answerTimes(host, id, work) {
  const path = host.generation === 'v2' ? `/api/session/${id}` : `/session/${id}`
  const times: number[] = []
  let working = true
  async function ask() {
    while (working) {
      const start = performance.now()
      await host.api('GET', path)
      times.push(Math.round(performance.now() - start))
      await sleep(20)
    }
  }
  await Promise.all([
    ask(),
    work.finally(() => {
      working = false
    }),
  ])
  return times
}

export default forEachGeneration('indexing', async (generation) => {
  const { file, projects, typical } = benchmarkStore(home(), generation, '2GB')
  const { directory } = projects[0]
  await using host = await startHost({ generation, plugin: true, directory, env: { HOME: home(), OPENCODE_DB: file } })
  const caller = await host.createSession()
  const search = async () =>
    assert.match(await host.callTool(caller, 'search', { query: vocabulary(1).words[60] }), /«/)
  await host.prompt(caller, 'The first turn loads much of the host.')
  const idle = await answerTimes(host, typical, sleep(1000))

  async function searchUntilIndexed() {
    const isBuilt = () => sql(indexPath(host.store), 'SELECT built FROM index_state')[0].built === 1
    await search()
    assert.ok(!isBuilt(), 'the index was there before the host could be asked anything')
    assert.equal(await host.prompt(caller, 'Are you there?'), 'ok')
    await waitFor('the index', () => sleep(250).then(isBuilt), 180_000)
    await search()
  }
  const start = performance.now()
  const busy = await answerTimes(host, typical, searchUntilIndexed())
  const seconds = Math.round((performance.now() - start) / 1000)

  const figures =
    `${(statSync(file).size / 1e9).toFixed(1)} GB indexed in ${seconds} s; ${busy.length} requests answered in ` +
    `${median(busy)} ms at the median (idle ${median(idle)}), ${Math.max(...busy)} ms at worst; ` +
    `host peak ${Math.round(peakMb(host.pid))} MB`
  assert.ok(Math.max(...busy) < LONGEST_ANSWER_MS, figures)
  return figures
})
