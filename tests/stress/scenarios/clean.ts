// 1,000 sessions are cleaned away and brought back, in SQL and through the host, while it streams replies.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { RELOAD_NOTE } from '../../../src/changes/workspace/workspace.ts'
import { generateStore } from '../../bench/generate.ts'
import { home } from '../../support/home.ts'
import { startHost } from '../../support/host.ts'
import { sessionTable, sql } from '../../support/stores.ts'
import { fingerprints } from '../fingerprints.ts'
import { command, forEachGeneration } from '../scenario.ts'
import { hostEnvironment, STREAMED_REPLY, whileStreaming, withoutHostAccess } from '../streaming.ts'

const SESSIONS = 1000

export default forEachGeneration('clean', async (generation) => {
  const shape = { sessions: SESSIONS, subagentShare: 0, projects: 1, messages: 8, toolOutputBytes: 2000 }
  const { file, projects } = generateStore(join(home(), 'seed.db'), generation, shape)
  sql(file, `UPDATE ${sessionTable(file)} SET time_archived = NULL`)
  const before = fingerprints(file)

  await using host = await startHost({ generation, service: true, store: file, env: hostEnvironment() })
  host.model.otherwise(STREAMED_REPLY)
  const seconds: string[] = []

  async function cleanAndUndo(action, route, env) {
    const start = performance.now()
    const { ids, notes } = await command(['clean', '--project', projects[0].directory, `--${action}`, '--yes'], env)
    seconds.push(`${action} ${route} ${((performance.now() - start) / 1000).toFixed(1)} s`)
    assert.equal(ids.length, SESSIONS)
    assert.equal(notes.includes(RELOAD_NOTE), route === 'in SQL', `${action} did not go ${route}`)
    await command(['undo'], withoutHostAccess(host))
  }

  const figures = await whileStreaming(host, ['programs'], async () => {
    for (const action of ['archive', 'delete']) {
      await cleanAndUndo(action, 'in SQL', withoutHostAccess(host))
      await cleanAndUndo(action, 'through the host', host.env)
    }
  })
  const shown = [...fingerprints(host.store)].filter(([id, { shown }]) => shown && before.has(id))
  assert.equal(shown.length, SESSIONS)
  return `${SESSIONS} sessions: ${seconds.join(', ')}, each undone; ${figures}`
})
