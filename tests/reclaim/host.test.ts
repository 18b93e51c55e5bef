import { describe, expect, test } from 'vitest'
import { reclaim } from '../../src/maintenance/reclaim/reclaim.ts'
import { home } from '../support/home.ts'
import { generations, startHost } from '../support/host.ts'
import { sessionTable, sql } from '../support/stores.ts'
import { soundness } from './litter.ts'

const options = (generation) => ({ generation, env: { HOME: home() } })
const lastRequest = (host) => host.model.requests.at(-1).text

describe.each(generations)('%s', (generation) => {
  test('real OpenCode cannot read what goes, and continues a session afterwards', async () => {
    await using first = await startHost(options(generation))
    const { store, directory } = first
    const [kept, gone] = [await first.createSession({ title: 'Kept' }), await first.createSession({ title: 'Gone' })]
    await first.prompt(kept, 'Remember the walrus')
    await first.prompt(gone, 'Forget the heron')
    const messages = await first.messages(kept)
    sql(store, `DELETE FROM ${sessionTable(store)} WHERE id = ?`, gone)
    await expect(first.messages(gone)).rejects.toThrow(/404/)
    await expect(reclaim({ store })).rejects.toThrow(/has the store open/)
    await first.stop()

    expect((await reclaim({ store, events: true })).backup).not.toBeNull()
    expect(soundness(store)).toEqual([{ integrity_check: 'ok' }])

    await using second = await startHost({ ...options(generation), directory })
    expect(await second.messages(kept)).toEqual(messages)
    await second.prompt(kept, 'And now?')
    expect(lastRequest(second)).toContain('Remember the walrus')
    expect((await second.messages(kept)).length).toBeGreaterThan(messages.length)
  })
})

test('OpenCode 2 continues a migrated session once the v1 tables are empty, and does not migrate again', async () => {
  await using old = await startHost(options('v1'))
  const { store, directory } = old
  const id = await old.createSession({ title: 'Migrated' })
  await old.prompt(id, 'Remember the walrus')
  await old.stop()
  await using migrating = await startHost({ ...options('v2'), directory })
  await expect
    .poll(() => sql(store, `SELECT value FROM kv WHERE key = 'migration.v1-v2'`), { timeout: 20_000 })
    .toEqual([{ value: '{"phase":"completed"}' }])
  await migrating.stop()

  await reclaim({ store, v1Tables: true })
  expect(sql(store, 'SELECT id FROM session UNION SELECT id FROM part')).toEqual([])
  await using host = await startHost({ ...options('v2'), directory })
  await host.prompt(id, 'And now?')
  expect(lastRequest(host)).toContain('Remember the walrus')
})
