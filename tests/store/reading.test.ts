import { existsSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { sessionTest } from '../../src/model/filter.ts'
import { locateStore } from '../../src/opencode/locate.ts'
import { attachmentBytes, readMessages, readOutline } from '../../src/opencode/messages/conversation.ts'
import { listSessions } from '../../src/opencode/sessions/listing.ts'
import { requireSession, sessionDetails } from '../../src/opencode/sessions/lookup.ts'
import { treeIds } from '../../src/opencode/sessions/tree.ts'
import { openStore } from '../../src/opencode/store.ts'
import { cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, KINDS, sessionTable, sql } from '../support/stores.ts'

function open(path) {
  const store = openStore(path)
  onTestFinished(store.close)
  return store
}

const labels = (store, query = {}) => listSessions(store, query).sessions.map(({ label }) => label)
const messagesOf = (store, title) => [...readMessages(store, readOutline(store, idOf(store.path, title)).ids)]

describe.each(KINDS)('a %s store', (kind) => {
  test('lists top-level sessions, last used first, and is not written to', () => {
    const path = copyFixture(kind)
    const before = readFileSync(path)
    const store = open(path)
    const { sessions, total } = listSessions(store)

    expect(store.generation).toBe(kind === 'v1' ? 'v1' : 'v2')
    expect(total).toBe(kind === 'v2' ? 12 : 10)
    expect(sessions.map(({ updated }) => updated)).toEqual(sessions.map(({ updated }) => updated).sort((a, b) => b - a))
    expect(listSessions(store, { limit: 3 })).toEqual({ sessions: sessions.slice(0, 3), total })
    expect(listSessions(store, { subagents: true }).total).toBe(total + 1)
    expect(labels(store, { state: 'archived' })).toEqual(['Old spike / archived: مرحبا'])
    expect(cliJson('--db', path, '--sort', 'size')[0].label).toBe('Fix the greeting typo')
    expect(labels(store).includes('Generated title')).toBe(kind === 'v1')
    expect(() => store.db.exec('CREATE TABLE x (y)')).toThrow(/readonly/)
    expect(readFileSync(path).equals(before)).toBe(true)
  })

  test('reads prompts, replies, tool calls, images and todos into one model', () => {
    const store = open(copyFixture(kind))
    const [prompt, reply] = messagesOf(store, 'Plain chat')
    expect(prompt).toMatchObject({ role: 'user', parts: [{ type: 'text', text: 'What is a write-ahead log?' }] })
    expect(reply).toMatchObject({
      role: 'assistant',
      model: 'mock/demo',
      cost: 0.00426,
      tokens: { input: 1000, cacheRead: 200 },
    })

    const delegation = messagesOf(store, 'Delegate')
      .flatMap(({ parts }) => parts)
      .find(({ type }) => type === 'tool')
    expect(delegation).toMatchObject({ status: 'completed', childId: idOf(store.path, 'Survey the repo') })

    const image = messagesOf(store, 'Screenshot')[0]!.parts.find(({ type }) => type === 'file')
    expect(Buffer.from(attachmentBytes(store, image)!).toString('latin1', 1, 4)).toBe('PNG')

    const typo = idOf(store.path, 'Fix the greeting')
    expect(store.reader.todos(typo).map(({ status }) => status)).toEqual(['completed', 'completed'])
    expect(sessionDetails(store, typo).model).toBe('mock/gpt-5-demo')
  })

  test('labels an untitled session by its first prompt', () => {
    const path = copyFixture(kind)
    const id = idOf(path, 'Plain chat')
    for (const title of ['', 'New session - 2027-01-01T23:09:03.324Z']) {
      sql(path, `UPDATE ${sessionTable(path)} SET title = ? WHERE id = ?`, title, id)
      expect(requireSession(open(path), id)).toMatchObject({ title: null, label: 'What is a write-ahead log?' })
    }
  })

  test('shows a sub-agent whose parent is gone, and every parent cycle once', () => {
    const path = copyFixture(kind)
    const [chat, typo, cache, reverted] = ['Plain chat', 'Fix the', 'Cache', 'Reverted'].map((title) =>
      idOf(path, title),
    )
    const adopt = (parent, id) => sql(path, `UPDATE ${sessionTable(path)} SET parent_id = ? WHERE id = ?`, parent, id)
    adopt('ses_gone', idOf(path, 'Survey the repo'))
    adopt(chat, typo)
    adopt(typo, chat)
    adopt(typo, cache)
    adopt(reverted, reverted)
    adopt('', sql(path, `SELECT id FROM ${sessionTable(path)} WHERE parent_id IS NULL`)[0].id)

    const store = open(path)
    const reached = listSessions(store).sessions.flatMap(({ id }) => treeIds(store, id))
    expect(reached.sort()).toEqual(sql(path, `SELECT id FROM ${sessionTable(path)} ORDER BY id`).map(({ id }) => id))
  })

  test('marks a row of broken JSON in place and goes on', () => {
    const path = copyFixture(kind)
    const store = open(path)
    const [first] = messagesOf(store, 'Plain chat')
    sql(path, `UPDATE ${store.reader.messageTable} SET data = '{"cut' WHERE id = ?`, first!.id)
    sql(path, `UPDATE ${sessionTable(path)} SET model = '{', revert = '{', time_updated = 9000000000000000000`)
    expect(listSessions(store).sessions[0]!.updated).toBe(9e18)

    const [broken, next] = messagesOf(store, 'Plain chat')
    expect(broken).toMatchObject({ role: 'unreadable', error: expect.stringContaining(first!.id) })
    expect(next!.role).toBe('assistant')
    expect(sessionDetails(store, first!.sessionId).model).toBe('mock/demo')
  })
})

test('rows of session_part override the content of their message, and unknown types are kept', () => {
  const path = copyFixture('v2')
  const store = open(path)
  const [prompt, reply] = messagesOf(store, 'Plain chat')
  const insert = `INSERT INTO session_part VALUES (?, ?, ?, 'text', NULL, 0, 0, ?)`
  sql(path, insert, reply!.id, reply!.sessionId, 1, '{"type":"text","text":"second"}')
  sql(path, insert, reply!.id, reply!.sessionId, 0, '{"type":"text","text":"first"}')
  sql(path, `UPDATE session_message SET type = 'hologram' WHERE id = ?`, prompt!.id)

  const [unknown, overridden] = messagesOf(store, 'Plain chat')
  expect(overridden!.parts).toMatchObject([{ id: `${reply!.id}#0`, text: 'first' }, { text: 'second' }])
  expect(unknown).toMatchObject({
    role: 'unknown',
    parts: [{ kind: 'hologram', data: { text: 'What is a write-ahead log?' } }],
  })
})

test('reads the schema of OpenCode 2.1, which has no parts, blobs or jobs', () => {
  const path = copyFixture('v2')
  for (const table of ['session_part', 'blob_ref', 'blob', 'job', 'schedule']) sql(path, `DROP TABLE ${table}`)
  sql(path, 'ALTER TABLE session_v2 DROP COLUMN cost')
  const store = open(path)
  expect(cliJson('--db', path, '--sort', 'cost')).toHaveLength(12)
  expect(store.reader.todos(idOf(path, 'Fix the greeting'))).toHaveLength(2)
})

test.each([
  ['СКРИНШОТ', 'Скриншот'],
  ['CAFE', 'café'],
  ['cafe\u0301', 'CAFÉ'],
  ['ΟΔΟΣ', 'οδοσήμανση'],
  ['istanbul', 'İSTANBUL'],
  ['STRASSE', 'Straße'],
  ['~/code', 'anything'],
])('the filter %s matches %s', (typed, label) => {
  expect(sessionTest({ text: typed })({ label, id: 'ses_1', directory: join(home(), 'code') })).toBe(true)
})

describe('finding the store', () => {
  const inDataFolder = (name) => join(process.env.XDG_DATA_HOME!, 'opencode', name)

  test('follows OPENCODE_DB, as a path or as a name', () => {
    process.env.OPENCODE_DB = 'work.db'
    expect(locateStore()).toBe(inDataFolder('work.db'))
    process.env.OPENCODE_DB = '/srv/other.db'
    expect(locateStore()).toBe('/srv/other.db')
    expect(locateStore('~/named.db')).toBe(join(home(), 'named.db'))
    process.env.OPENCODE_DB = ':memory:'
    expect(() => locateStore()).toThrow('keeps no sessions on disk')
  })

  test('takes the release store, else the channel store written last', () => {
    mkdirSync(inDataFolder(''), { recursive: true })
    for (const name of ['opencode-dev.db', 'opencode-local.db']) writeFileSync(inDataFolder(name), 'x')
    utimesSync(inDataFolder('opencode-local.db'), 1, 1)
    expect(locateStore()).toBe(inDataFolder('opencode-dev.db'))
    writeFileSync(inDataFolder('opencode.db'), '')
    expect(locateStore()).toBe(inDataFolder('opencode.db'))
    expect(locateStore(undefined, 'local')).toBe(inDataFolder('opencode-local.db'))
  })

  test('passes over an opencode-next.db that is only read', () => {
    mkdirSync(inDataFolder(''), { recursive: true })
    for (const [name, written] of Object.entries({ 'opencode-next.db': 1, 'opencode-local.db': 2 })) {
      writeFileSync(inDataFolder(name), 'x')
      utimesSync(inDataFolder(name), written, written)
    }
    writeFileSync(inDataFolder('opencode-next.db-wal'), '')
    expect(locateStore()).toBe(inDataFolder('opencode-local.db'))
    expect(locateStore(undefined, 'next')).toBe(inDataFolder('opencode.db'))
  })

  test('never creates one', () => {
    expect(() => openStore(join(home(), 'none.db'), { access: 'write' })).toThrow('There is no OpenCode store')
    expect(existsSync(join(home(), 'none.db'))).toBe(false)
  })
})
