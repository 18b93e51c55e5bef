// However runs overlap, and whatever earlier ones left, a folder has one current file for each session.
import { execFile } from 'node:child_process'
import { appendFileSync, cpSync, readdirSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { withStore } from '../../src/opencode/store.ts'
import { exportSessions } from '../../src/transcript/export.ts'
import { OwnFiles } from '../../src/transcript/own-files.ts'
import { ownerOf } from '../../src/transcript/saved.ts'
import { saveTranscripts } from '../../src/transcript/transcript.ts'
import { generateStore } from '../bench/generate.ts'
import { CLI } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, sql } from '../support/stores.ts'
import { downloads, namesIn, read, readJson } from './helpers.ts'

const KEY = `sk-ant-${'a1B2'.repeat(10)}`
const everything = (folder) => readdirSync(folder, { recursive: true }).sort()
const exportAll = (store) => exportSessions({ store, all: true, out: downloads() })

/** Leaves a file that is on record as ours, as an earlier run would have. */
async function leave(store, id, name, { kind = 'v2 export', content = 'earlier' } = {}) {
  const wanted = await withStore(store, (opened) => ownerOf(opened, id, kind))
  const own = new OwnFiles(downloads())
  const path = join(own.folder, name)
  own.publish([{ staged: own.staging.write(content), place: { wanted, path } }])
  own.close()
  return path
}

test('three runs of export --all at once write one file for each session', async () => {
  const shape = { sessions: 300, subagentShare: 0.3, messages: 4, toolOutputBytes: 100 }
  const { file } = generateStore(join(home(), 'store.db'), 'v2', shape)
  const run = () => promisify(execFile)(process.execPath, [CLI, 'export', '--all', '--db', file, '--out', downloads()])
  await Promise.all([run(), run(), run()])
  const files = everything(downloads()).filter((name) => name.endsWith('.json'))
  const ids = sql(file, 'SELECT id FROM session_v2').map(({ id }) => id)
  expect(files.map((name) => readJson(join(downloads(), name)).info.id).sort()).toEqual(ids.sort())
})

test.each([
  ['exports', exportSessions],
  ['transcripts', saveTranscripts],
])('overlapping %s of the same sessions leave what one run does', async (_, save) => {
  const store = copyFixture('v2')
  const ids = ['Plain chat', 'Delegate a su', 'Скриншот'].map((title) => idOf(store, title))
  const alone = await save({ store, ids, out: join(home(), 'alone') })
  await Promise.all([save({ store, ids }), save({ store, ids: ids.toReversed() }), save({ store, ids })])
  expect(everything(downloads())).toEqual(everything(alone.folder))
})

test('a pair of exports becomes one, and nothing of the user or of a deleted sub-agent is lost', async () => {
  const store = copyFixture('v2')
  const [chat, parent, child] = ['Plain chat', 'Delegate a su', 'Survey the repo'].map((title) => idOf(store, title))
  const { files } = await exportAll(store)
  const before = everything(downloads())
  const stem = basename(files.find(({ id }) => id === parent).path, '.json')

  await leave(store, parent, `${stem} (2).json`)
  await leave(store, child, `${stem} (2)-subagents/01-${child}.json`)
  await leave(store, 'ses_gone', `${stem} (2)-subagents/01-ses_gone.json`, { content: 'only copy' })
  await leave(store, parent, `${stem} (3).json`)
  await leave(store, child, `${stem} (3)-subagents/01-${child}.json`)
  writeFileSync(join(downloads(), `${stem} (3)-subagents/notes.txt`), 'mine')
  appendFileSync(await leave(store, chat, 'Plain chat (7).json'), ' and edited')

  await exportAll(store)
  const kept = [`${stem}-subagents/01-ses_gone.json`, `${stem} (3)-subagents/notes.txt`, 'Plain chat (7).json']
  expect(everything(downloads())).toEqual([...before, ...kept, `${stem} (3)-subagents`].sort())
  expect(kept.map((name) => read(join(downloads(), name)))).toEqual(['only copy', 'mine', 'earlier and edited'])
  for (const { id, path } of files) expect(readJson(path).info.id).toBe(id)
  expect((await exportAll(store)).files.filter(({ unchanged }) => !unchanged)).toEqual([])
})

test('a pair of transcripts becomes one, with one folder of images', async () => {
  const store = copyFixture('v2')
  const ids = [idOf(store, 'Скриншот')]
  const { open } = await saveTranscripts({ store, ids })
  const before = everything(downloads())
  const stem = basename(open, '.md')
  await leave(store, ids[0], `${stem} (2).md`, { kind: 'transcript' })
  cpSync(join(downloads(), `${stem}-images`), join(downloads(), `${stem} (2)-images`), { recursive: true })
  await saveTranscripts({ store, ids })
  expect(everything(downloads())).toEqual(before)
  expect(read(open)).toContain(`# ${stem}`)
})

test('an earlier export with a secret in its name is renamed, even if its session is renamed or gone', async () => {
  const store = copyFixture('v2')
  const [chat, parent, child] = ['Plain chat', 'Delegate a su', 'Survey the repo'].map((title) => idOf(store, title))
  sql(store, 'UPDATE session_v2 SET title = ? WHERE id = ?', `Rotate ${KEY}`, parent)
  await leave(store, parent, `Rotate ${KEY}.json`)
  await leave(store, child, `Rotate ${KEY}-subagents/01-${child}.json`)
  await leave(store, chat, `Once ${KEY}.json`)
  await leave(store, 'ses_gone', `Gone ${KEY}.json`, { content: 'only copy' })
  writeFileSync(join(downloads(), `Mine ${KEY}.json`), 'mine')

  const { files } = await exportAll(store)
  const after = everything(downloads())
  expect(after.filter((name) => name.includes(KEY))).toEqual([`Mine ${KEY}.json`])
  expect(after.filter((name) => name.endsWith('.json'))).toHaveLength(files.length + 2)
  for (const { id, path } of files) expect(readJson(path).info.id).toBe(id)
  const gone = namesIn(downloads()).find((name) => name.startsWith('Gone'))
  expect(read(join(downloads(), gone))).toBe('only copy')
  await exportAll(store)
  expect(everything(downloads())).toEqual(after)
})
