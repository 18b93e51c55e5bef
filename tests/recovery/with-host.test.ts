import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { recover } from '../../src/maintenance/recovery/recover.ts'
import { listStranded } from '../../src/maintenance/recovery/stranded.ts'
import { home } from '../support/home.ts'
import { generations, startHost, waitFor } from '../support/host.ts'
import { copyFixture, idOf, sessionTable, sql } from '../support/stores.ts'
import { addV1Message, channelStore, exportsOf, said } from './helpers.ts'

const migration = (store) =>
  waitFor(
    'the migration',
    () => sql(store, `SELECT 1 FROM kv WHERE key = 'migration.v1-v2' AND value LIKE '%completed%'`).length > 0,
  )

/** All that v1 can store and that the fixtures lack. */
function addRarities(store, id) {
  const add = (data, ...parts) => addV1Message(store, id, data, parts.flat())
  const answer = (parentID, data, ...parts) => add({ role: 'assistant', parentID, ...data }, ...parts)
  const time = { start: 1, end: 2 }
  const tool = (name, state) => ({
    type: 'tool',
    tool: name,
    callID: name,
    metadata: { a: 1 },
    state: { input: { b: 2 }, ...state },
  })
  const done = { status: 'completed', output: 'out', title: '', metadata: {}, time }
  const mention = { value: '@x', start: 0, end: 2 }

  const prompt = add(
    {},
    said('typed'),
    { type: 'text', text: 'added', synthetic: true },
    { type: 'text', text: 'hidden', ignored: true },
    { type: 'file', mime: 'text/plain', filename: 'a.txt', url: 'file:///a.txt' },
    {
      type: 'file',
      mime: 'text/plain',
      url: 'data:text/plain,a%20b',
      source: { type: 'resource', clientName: 'c', uri: 'mcp://r', text: mention },
    },
    { type: 'agent', name: 'plan', source: mention },
  )
  answer(
    prompt,
    { finish: 'other', variant: 'high', error: { name: 'MessageOutputLengthError', data: {} } },
    { type: 'snapshot', snapshot: 'abc' },
    { type: 'reasoning', text: 'hmm', time: { start: 1 } },
    tool('edit', { ...done, time: { ...time, compacted: 3 } }),
    tool('bash', { status: 'error', error: 'no', metadata: { output: 'partial' }, time }),
    tool('grep', { status: 'running', metadata: { c: 3 }, time: { start: 1 } }),
    tool('glob', { status: 'pending', raw: '' }),
    { type: 'patch', hash: 'def', files: ['/a', '/a'] },
  )
  answer(add({}, { type: 'compaction', auto: true, tail_start_id: prompt }), { summary: true }, said('summary'))
  answer(add({}, { type: 'subtask', prompt: 'p', description: 'd', agent: 'general' }), {}, tool('task', done))
  answer(
    add({}, said('next')),
    { error: { name: 'MessageAbortedError', data: { message: 'stop' } } },
    ...['skill', 'task', 'write'].map((name) => tool(name, done)),
  )
  answer(add({}, said('crash')), { time: { created: 5 } }, said('half'))
  answer(add({}, { type: 'compaction', auto: false }), {
    summary: true,
    error: { name: 'UnknownError', data: { message: 'x' } },
  })
}

test("the conversion is that of OpenCode's own migration, which leaves nothing stranded", async () => {
  const original = copyFixture('v1', join(home(), 'v1.db'))
  addRarities(original, idOf(original, 'Plain chat'))
  const outsideGit = join(home(), 'notes')
  mkdirSync(outsideGit)
  sql(
    original,
    `UPDATE session SET project_id = 'global', directory = ?, agent = NULL, model = NULL WHERE title LIKE 'Reverted%'`,
    outsideGit,
  )
  const rows = (store) => ({
    sessions: sql(
      store,
      `SELECT * FROM session_v2 WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id`,
      JSON.stringify(ids),
    ),
    messages: sql(
      store,
      `SELECT * FROM session_message WHERE session_id IN (SELECT value FROM json_each(?)) ORDER BY session_id, seq`,
      JSON.stringify(ids),
    ).map((row) => ({ ...row, data: JSON.parse(row.data) })),
    sequences: sql(
      store,
      `SELECT * FROM event_sequence WHERE aggregate_id IN (SELECT value FROM json_each(?)) ORDER BY 1`,
      JSON.stringify(ids),
    ),
  })
  const ids = sql(original, 'SELECT id FROM session').map(({ id }) => id)

  await using host = await startHost({ generation: 'v2', store: original })
  await migration(host.store)
  const store = copyFixture('v2')
  await recover({ store, all: true, from: original })
  expect(rows(store)).toEqual(rows(host.store))
  expect((await listStranded({ store: host.store, from: host.store })).sessions).toEqual([])

  const [converted, migrated] = [await exportsOf(original, { format: 'v2' }), await exportsOf(host.store)]
  for (const id of ids) {
    expect(converted[id].messages).toEqual(migrated[id].messages)
    if (migrated[id].info.location.directory !== outsideGit) expect(converted[id]).toEqual(migrated[id])
  }
})

test('sessions begun or continued in OpenCode 1 after the upgrade are recovered, listed and continued', async () => {
  const directory = join(home(), 'project')
  mkdirSync(directory)
  const start = (generation) => startHost({ generation, directory, env: { HOME: home() } })
  const talk = async (host, id, text) => {
    host.model.queue(`Re: ${text}`)
    expect(await host.prompt(id, text)).toBe(`Re: ${text}`)
    return JSON.stringify(host.model.requests.at(-1))
  }

  await using before = await start('v1')
  const continued = await before.createSession({ title: 'Continued' })
  await talk(before, continued, 'before the upgrade')
  await before.stop()
  await using upgraded = await start('v2')
  await migration(upgraded.store)
  await talk(upgraded, continued, 'only in two')
  await upgraded.stop()
  await using old = await start('v1')
  const begun = await old.createSession({ title: 'Begun' })
  await talk(old, begun, 'begun in one')
  await talk(old, continued, 'only in one')
  await old.stop()

  await using host = await start('v2')
  const { sessions } = await listStranded({ store: host.store })
  expect(Object.fromEntries(sessions.map(({ id, reason }) => [id, reason]))).toEqual({
    [begun]: 'v1-only',
    [continued]: 'continued',
  })
  const { ids } = await recover({ store: host.store, all: true })
  const copy = ids.find((id) => id !== begun)
  const listed = await host.cli(['session', 'list', '--format', 'json'])
  expect(
    JSON.parse(listed.stdout)
      .map(({ title }) => title)
      .sort(),
  ).toEqual(['Begun', 'Continued', 'Continued (recovered)'])

  expect(await talk(host, begun, 'on we go')).toContain('Re: begun in one')
  expect(await talk(host, copy, 'on we go')).toMatch(/before the upgrade.*Re: only in one/)
  expect(await talk(host, continued, 'on we go')).not.toContain('only in one')
  expect((await listStranded({ store: host.store })).sessions).toEqual([])
}, 120_000)

test.each(generations)(
  '%s continues a session, and a diverged copy of it, from a store of its own kind',
  async (generation) => {
    await using host = await startHost({ generation })
    await host.createSession()
    const from = copyFixture(generation, channelStore())
    const table = sessionTable(from)
    const id = idOf(from, 'Delegate')
    sql(from, `UPDATE ${table} SET directory = ?, model = NULL`, host.directory)
    await recover({ store: host.store, ids: [id], from })
    sql(from, `UPDATE ${generation === 'v1' ? 'message' : 'session_message'} SET time_updated = time_updated + 1e12`)
    const { ids } = await recover({ store: host.store, ids: [id], from })
    expect(ids).not.toContain(id)

    sql(host.store, `UPDATE ${table} SET model = '{"id":"demo","providerID":"mock"}'`)
    for (const each of [id, ...ids]) {
      host.model.queue('Continued.')
      expect(await host.prompt(each, 'Go on.')).toBe('Continued.')
      expect(JSON.stringify(host.model.requests.at(-1))).toContain('Ask a sub-agent to survey the repo.')
    }
  },
)
