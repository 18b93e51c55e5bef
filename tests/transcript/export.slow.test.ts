import { spawnSync } from 'node:child_process'
import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { exportSessions } from '../../src/transcript/export.ts'
import { generateStore } from '../bench/generate.ts'
import { CLI, cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, startHost } from '../support/host.ts'
import { copyFixture, FIXTURES, idOf, KINDS, sessionTable, sql } from '../support/stores.ts'
import { addMessage, downloads, namesIn, readJson, reply, toolCall } from './helpers.ts'

const HOST_EXPORTS = { v1: 'export-v1', v2: 'export-v2', migrated: 'export-v1-migrated-to-v2' }

const exported = async (store, id) => {
  const saved = await exportSessions({ store, ids: [id] })
  return { ...saved, json: readJson(saved.open) }
}

describe.each(KINDS)('%s', (kind) => {
  test("every export equals the host's own, apart from a missing title", async () => {
    const { files } = await exportSessions({ store: copyFixture(kind), all: true })
    const folder = join(FIXTURES, HOST_EXPORTS[kind])
    expect(files.map(({ id }) => `${id}.json`).sort()).toEqual(namesIn(folder))
    for (const { id, path } of files) {
      const theirs = readJson(join(folder, `${id}.json`))
      expect(readJson(path)).toEqual({ ...theirs, info: { title: expect.stringMatching(/\w/), ...theirs.info } })
      expect(statSync(path).mode & 0o777).toBe(0o600)
    }
  })

  test('--all writes only what changed, in the files that it made before', () => {
    const store = copyFixture(kind)
    const written = () => cliJson('export', '--all').files.filter((file) => !file.unchanged)
    const first = written()
    expect(written()).toEqual([])

    const [renamed, child] = [idOf(store, 'Plain chat'), idOf(store, 'Survey the repo')]
    sql(store, `UPDATE ${sessionTable(store)} SET title = 'Another name' WHERE id = ?`, renamed)
    sql(
      store,
      `UPDATE ${kind === 'v1' ? 'part' : 'session_message'} SET data = data || ' ' WHERE session_id = ?`,
      child,
    )
    expect(written()).toEqual(first.filter(({ id }) => id === renamed || id === child))
    expect(written()).toEqual([])
  })
})

test.each(generations)('real OpenCode %s imports our files whole, and continues a session', async (generation) => {
  const store = copyFixture(generation)
  const broken = idOf(store, 'Plain chat')
  const tables = generation === 'v1' ? ['message', 'part'] : ['session_message']
  for (const table of tables) {
    sql(
      store,
      `UPDATE ${table} SET data = '{"cut' WHERE id = (SELECT min(id) FROM ${table} WHERE session_id = ?)`,
      broken,
    )
  }
  const ids = [idOf(store, 'Delegate'), idOf(store, generation === 'v1' ? 'Screenshot' : 'Скриншот'), broken]
  const { files } = await exportSessions({ store, ids })

  await using host = await startHost({ generation })
  for (const { id, path } of files) {
    const imported = await host.cli([...(generation === 'v2' ? ['session'] : []), 'import', path])
    expect(imported.stdout + imported.stderr).toContain(`Imported session: ${id}`)
    const again = await exportSessions({ store: host.store, ids: [id], out: join(home(), 'again') })
    expect(readJson(again.open).messages).toEqual(readJson(path).messages)
  }
  host.model.queue('Continued.')
  expect(await host.prompt(ids[0], 'Go on.')).toBe('Continued.')
  expect(JSON.stringify(host.model.requests.at(-1))).toContain('Ask a sub-agent to survey the repo.')
})

test('a broken row is marked in place, and what it held is kept', async () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  const broken = ['{"text":"cut of', '[1]', '{}', ''].map((data) => addMessage(store, id, 'user', data))
  addMessage(store, id, 'user', { text: 'after' })
  const { json, notes } = await exported(store, id)
  expect(json.messages.slice(-5).map(({ text }) => text)).toEqual([
    ...broken.map((each) => expect.stringContaining(each)),
    'after',
  ])
  expect(json.messages.at(-5).metadata.unreadable).toBe('{"text":"cut of')
  expect(notes).toHaveLength(4)
})

test('a reply that never ended is kept apart from the messages', async () => {
  const store = copyFixture('running')
  const { json } = await exported(store, idOf(store, 'Still running'))
  expect(json.messages.map(({ type }) => type)).toEqual(['user'])
  expect(json.unfinished).toMatchObject([
    { type: 'assistant', content: [{}, { text: 'Starting the slow job.' }, { type: 'tool' }] },
  ])
})

test('rows of session_part stand in for the content, and only real references to blobs are inlined', async () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  const [{ hash, data }] = sql(store, 'SELECT hash, data FROM blob')
  const file = (uri) => ({ type: 'file', uri, mime: 'image/png' })
  const message = addMessage(store, id, 'assistant', reply({ type: 'text', text: 'stale' }))
  const call = toolCall({ uri: `media:${hash}` }, file(`media:${hash}`), file('media:gone'))
  sql(store, `INSERT INTO session_part VALUES (?, ?, 0, 'tool', NULL, 1, 1, ?)`, message, id, JSON.stringify(call))

  const { json, notes } = await exported(store, id)
  const inlined = file(`data:image/png;base64,${Buffer.from(data).toString('base64')}`)
  expect(json.messages.at(-1).content).toEqual([
    toolCall({ uri: `media:${hash}` }, inlined, { type: 'text', text: '[media unavailable: image/png]' }),
  ])
  expect(notes).toEqual([expect.stringContaining('no longer in the store')])
})

test('rows too large to parse are exported whole, in little more memory than one of them takes', () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  const [{ hash, data }] = sql(store, 'SELECT hash, data FROM blob')
  const text = 'é日"\n'.repeat(4_000_000)
  // So many that some lie across the slices in which the row is read.
  const files = Array.from({ length: 150_000 }, () => ({ uri: `media:${hash}` }))
  addMessage(store, id, 'user', { text, files })
  const revert = { messageID: 'msg_none', files: [{ file: 'a', patch: 'x'.repeat(120_000_000) }] }
  sql(store, 'UPDATE session_v2 SET revert = ? WHERE id = ?', JSON.stringify(revert), id)

  const { status, stderr } = spawnSync('time', ['--format=%M', process.execPath, CLI, 'export', id], {
    encoding: 'utf8',
  })
  expect(status).toBe(0)
  const [note, kilobytes] = stderr.split('\n')
  expect(note).toBe('Secrets in rows over 8 MB were not counted.')
  expect(Number(kilobytes) / 1024).toBeLessThan(340)
  const json = readJson(join(downloads(), 'Plain chat.json'))
  expect(json.info.revert.files[0].patch.length).toBe(120_000_000)
  expect(json.messages.at(-1).text === text).toBe(true)
  const inlined = json.messages.at(-1).files.filter((file) => file.data === Buffer.from(data).toString('base64'))
  expect(inlined.length).toBe(files.length)
})

test('in order of name, every sub-agent of a deep tree comes after its parent', async () => {
  const shape = {
    sessions: 5,
    subagentShare: 0,
    projects: 1,
    messages: 2,
    toolOutputBytes: 50,
    tree: { sessions: 300, depth: 40 },
  }
  const store = generateStore(join(home(), 'tree.db'), 'v2', shape, 1)
  const { open, notes, files } = await exportSessions({ store: store.file, ids: [store.tree] })
  const folder = open.replace(/\.json$/, '-subagents')
  const seen = new Set([store.tree])
  for (const name of namesIn(folder)) {
    const { info } = readJson(join(folder, name))
    expect(seen).toContain(info.parentID)
    seen.add(info.id)
  }
  expect([...seen].sort()).toEqual(files.map(({ id }) => id).sort())
  expect(seen.size).toBeGreaterThanOrEqual(300)
  expect(notes).toEqual([expect.stringContaining('opencode session import')])
})

test('a parent that is gone, or in a cycle, is left out so that the files can be imported', async () => {
  const store = copyFixture('v2')
  const [parent, child, orphan] = ['Delegate', 'Survey', 'Plain chat'].map((title) => idOf(store, title))
  sql(store, 'UPDATE session_v2 SET parent_id = ? WHERE id = ?', child, parent)
  sql(store, `UPDATE session_v2 SET parent_id = 'ses_gone' WHERE id = ?`, orphan)
  for (const request of [{ all: true }, { ids: [parent, child, orphan] }]) {
    const { files } = await exportSessions({ store, ...request })
    const seen = new Set([undefined])
    for (const { id, path } of files) {
      expect(seen).toContain(readJson(path).info.parentID)
      expect(seen).not.toContain(id)
      seen.add(id)
    }
    expect([...seen]).toEqual(expect.arrayContaining([parent, child, orphan]))
  }
})

test('--all leaves a file that the user has edited, and writes beside it', () => {
  copyFixture('v2')
  const [{ path }] = cliJson('export', '--all').files
  writeFileSync(path, 'mine')
  const written = cliJson('export', '--all').files.filter((file) => !file.unchanged)
  expect(written.map((file) => basename(file.path))).toEqual(['Plain chat (2).json'])
  expect(readFileSync(path, 'utf8')).toBe('mine')
})

test('bad requests are refused before anything is written', () => {
  const id = idOf(copyFixture('v2'), 'Plain chat')
  expect(cli('export').status).toBe(2)
  expect(cli('export', id, '--all').status).toBe(2)
  expect(cli('export', id, '--out', '-').status).toBe(2)
  expect(cli('export', id, 'ses_none')).toMatchObject({ status: 1, stderr: expect.stringContaining('ses_none') })
  expect(namesIn(home())).not.toContain('Downloads')
  writeFileSync(join(home(), 'file'), '')
  expect(cli('export', id, '--out', '~/file')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('a file is in the way'),
  })
})
