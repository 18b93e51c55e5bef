// A secret is redacted from 1,000 sessions while real OpenCode streams replies.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { generateStore } from '../../bench/generate.ts'
import { home } from '../../support/home.ts'
import { startHost } from '../../support/host.ts'
import { leakInto } from '../redaction.ts'
import { command, forEachGeneration } from '../scenario.ts'
import { hostEnvironment, STREAMED_REPLY, whileStreaming } from '../streaming.ts'

const SESSIONS = 1000

export default forEachGeneration('redact', async (generation) => {
  const shape = { sessions: SESSIONS, subagentShare: 0, projects: 1, messages: 8, toolOutputBytes: 2000 }
  const { file } = generateStore(join(home(), 'seed.db'), generation, shape)
  const leaky = leakInto(file, generation)
  await using host = await startHost({ generation, service: true, store: file, env: hostEnvironment() })
  host.model.otherwise(STREAMED_REPLY)

  const figures = await whileStreaming(host, ['programs'], async () => {
    const { ids, notes } = await command(['redact', '--secrets', '--yes'], host.env)
    assert.equal(ids.length, leaky)
    assert.match(notes.join(), /unused space/)
  })
  assert.deepEqual((await command(['secrets'], host.env)).secrets, [])
  return `${leaky} sessions redacted; ${figures}`
})
