// A prompt that waits for the model is in no table of messages.
import { describe, expect, test } from 'vitest'
import { readPage } from '../../popup/jobs/reader/page.ts'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, startHost } from '../support/host.ts'
import { copyFixture, idOf, sql } from '../support/stores.ts'
import { readJson } from '../transcript/helpers.ts'

const TEXT = 'Then feed the narwhal'
const hits = (...options) => cliJson('-s', 'narwhal', ...options).groups.flatMap((group) => group.hits)
const transcript = (id) => cli('transcript', id, '--out', '-').stdout

async function queuePrompt(host, id) {
  const prompt = { text: TEXT, files: [{ uri: 'data:text/plain;base64,aGVsbG8=', name: 'diet.txt' }] }
  const body = { ...(host.generation === 'v2' ? prompt : { prompt }), delivery: 'queue', resume: false }
  return (await host.api('POST', `/api/session/${id}/prompt`, body)).data.id
}

async function startWithSession(generation, plugin = false) {
  const host = await startHost({ generation, plugin, env: { HOME: home() } })
  process.env.OPENCODE_DB = host.store
  const id = await host.createSession({ title: 'Feeding' })
  await host.prompt(id, 'Hello')
  return { host, id }
}

describe.each(generations)('a prompt queued in OpenCode %s', (generation) => {
  test('is found, shown and exported, marked as queued, and counts for nothing', async () => {
    const started = await startWithSession(generation, true)
    await using host = started.host
    const { id } = started
    const counts = () => [cliJson()[0].messages, cliJson(id).session.activity, cliJson('usage').total]
    const before = counts()
    expect(before).toMatchObject([2, { prompts: 1 }, { steps: 1 }])
    cliJson('index')
    cliJson('export', '--all')
    const queued = await queuePrompt(host, id)

    expect(counts()).toEqual(before)
    for (const options of [[], ['--regex']])
      expect(hits(...options)).toMatchObject([{ messageId: queued, role: 'user', queued: true }])
    expect(cli('-s', 'narwhal').stdout).toContain('user, queued')
    expect(transcript(id)).toMatch(/## User · .* · queued\n\nThen feed the narwhal\n\nAttachment: diet.txt/)
    expect(cli(id).stdout).toMatch(/user \(queued\).*\n +Then feed the narwhal/)
    const page = await readPage({ source: { db: host.store }, sessionId: id, at: { messageId: queued } })
    expect(page.entries[0].rows[0].piece).toMatchObject({ detail: expect.stringContaining('queued') })

    const { files, notes } = cliJson('export', '--all')
    const file = readJson(files[0].path)
    expect(file.queued).toMatchObject([{ id: queued, type: 'user', text: TEXT, files: [{ name: 'diet.txt' }] }])
    expect(JSON.stringify(file.messages)).not.toContain('narwhal')
    expect(notes).toEqual([`The file of ${id} holds 1 queued message, which OpenCode will not import.`])
    expect(readJson(cliJson('export', id, '--format', 'v2').open).queued).toEqual(file.queued)

    const { partId } = hits()[0]
    const caller = await host.createSession()
    expect(await host.callTool(caller, 'read_transcript', { session_id: id })).toMatch(/\(queued\)\n.*narwhal/)
    expect(await host.callTool(caller, 'get_part', { id: partId })).toMatch(/user \(queued\)[\s\S]*narwhal/)

    await using other = await startHost({ generation })
    const imported = await other.cli([...(generation === 'v2' ? ['session'] : []), 'import', files[0].path])
    expect(imported.stdout).toContain(id)
    const texts = (await other.messages(id)).map(({ text }) => text)
    expect(texts.filter(Boolean)).toEqual(['Hello', 'ok'])
    expect(other.model.requests).toEqual([])
  })

  test('is no longer queued once it is delivered', async () => {
    const started = await startWithSession(generation)
    await using host = started.host
    const { id } = started
    const queued = await queuePrompt(host, id)
    cliJson('index')
    expect(hits()).toMatchObject([{ queued: true }])

    await host.api(
      'POST',
      `/api/session/${id}/prompt`,
      generation === 'v2' ? { text: 'Go' } : { prompt: { text: 'Go' } },
    )
    await expect.poll(() => sql(host.store, 'SELECT 1 FROM session_message WHERE id = ?', queued)).toHaveLength(1)
    // OpenCode 1 delivers it to a second, experimental history, which its own list of messages leaves out too.
    const listed = (await host.messages(id)).filter((message) => message.id === queued)
    expect(listed).toHaveLength(generation === 'v2' ? 1 : 0)
    expect(hits()).toMatchObject(listed.map(() => ({ messageId: queued, queued: false })))
    expect(transcript(id).split(TEXT)).toHaveLength(listed.length + 1)
    expect(transcript(id)).not.toMatch(/queued/i)
    expect(readJson(cliJson('export', id).open).queued).toBeUndefined()
  })
})

test('what is queued after a revert is not reverted, and a broken row is marked in place', () => {
  const store = copyFixture('v2')
  const [{ id }] = sql(store, 'SELECT id FROM session_v2 WHERE revert IS NOT NULL')
  const add = `INSERT INTO session_inbox VALUES (?, ?, ?, ?, 'queue', ?, 1)`
  sql(store, add, 'msg_waits', id, 'user', JSON.stringify({ text: TEXT }), 101)
  sql(store, add, 'msg_broken', id, 'user', '{"text": "cut', 102)
  sql(store, add, 'msg_compact', id, 'compaction', '{}', 103)
  expect(hits()).toMatchObject([{ queued: true, reverted: false }])
  expect(cliJson(id).messages.slice(-3)).toMatchObject([
    { queued: false, reverted: true },
    { id: 'msg_waits', queued: true, reverted: false },
    { id: 'msg_broken', role: 'unreadable' },
  ])
  expect(readJson(cliJson('export', id).open).queued[1].metadata).toEqual({ unreadable: '{"text": "cut' })
})

test('a prompt in the earlier table, session_pending, is read too, unless it is among the messages', () => {
  const store = copyFixture('2.1.2')
  const id = idOf(store, 'Beta')
  const [delivered] = sql(store, `SELECT id FROM session_message WHERE session_id = ? AND type = 'user'`, id)
  const add = `INSERT INTO session_pending VALUES (?, ?, 'user', ?, 'queue', ?, 1)`
  sql(store, add, 'msg_waits', id, JSON.stringify({ text: TEXT }), 101)
  sql(store, add, delivered.id, id, JSON.stringify({ text: TEXT }), 102)
  expect(hits()).toMatchObject([{ messageId: 'msg_waits', queued: true }])
  expect(cliJson(id).session.queued).toBe(1)
})
