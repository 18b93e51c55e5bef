import { execFileSync } from 'node:child_process'
import { hash } from 'node:crypto'
import * as fs from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { describe, expect, test } from 'vitest'
import { deleteSessions, emptyTrash } from '../../src/changes/delete.ts'
import { dropBackups } from '../../src/maintenance/reclaim/old-files.ts'
import { planReclaim } from '../../src/maintenance/reclaim/plan.ts'
import { reclaim } from '../../src/maintenance/reclaim/reclaim.ts'
import { hostDataDir } from '../../src/support/paths.ts'
import { hostDelete } from '../support/history.ts'
import { home } from '../support/home.ts'
import { generations, makeRepository, startHost } from '../support/host.ts'
import { projectId } from '../support/host-project.ts'
import { copyFixture, idOf, KINDS, sessionRow, sessionTable, sql } from '../support/stores.ts'
import { cliHere } from '../survival/doors.ts'

const inData = (...names) => join(hostDataDir(), ...names)
const backdate = (path, days = 30) =>
  execFileSync('find', [path, '-exec', 'touch', '-h', '-d', `${days} days ago`, '{}', '+'])
const names = (files) => files.map(({ path }) => relative(hostDataDir(), path)).sort()
const dead = async (store) => names((await planReclaim({ store })).files)

function plant(name, days = 30) {
  fs.mkdirSync(dirname(inData(name)), { recursive: true })
  fs.writeFileSync(inData(name), 'content')
  backdate(inData(name), days)
  return name
}

function plantSnapshot(project, checkout = 'a'.repeat(40)) {
  for (const name of ['HEAD', 'objects/pack/pack-1.pack']) plant(join('snapshot', project, checkout, name))
  backdate(inData('snapshot', project))
  return `snapshot/${project}`
}

/** Makes one session the only one that needs a project's snapshots and an output file. */
function plantNeeded(store) {
  const id = idOf(store, 'Plain chat')
  const table = sessionTable(store)
  sql(store, `UPDATE ${table} SET project_id = 'own' WHERE id = ?`, id)
  const messages = table === 'session' ? 'part' : 'session_message'
  const mention = `UPDATE ${messages} SET data = json_replace(data, '$.text', 'See tool-output/tool_own') WHERE session_id = ?`
  sql(store, mention, id)
  return { id, files: [plantSnapshot('own'), plant('tool-output/tool_own')] }
}

test.each(KINDS)('beside a %s store, what is dead goes and all else stays', async (kind) => {
  const store = copyFixture(kind)
  const { project_id: live, directory } = sessionRow(store, idOf(store, 'Fix the greeting'))
  const packs = `${plantSnapshot(live)}/${'a'.repeat(40)}/objects/pack`
  const going = [plantSnapshot('gone'), plantSnapshot('early', ''), plant(`${packs}/tmp_pack_old`, 2)]
  going.push(plant('tool-output/tool_gone'), plant('shell/gone/sh_000000000001x.out'))
  const outside = join(home(), 'outside')
  fs.cpSync(inData('snapshot/gone'), outside, { recursive: true })
  for (const name of ['sh_1.out', `${'a'.repeat(40)}/objects/pack/tmp_pack_x`])
    fs.writeFileSync(join(outside, name), 'x')
  const links = ['snapshot/link', 'shell/link', 'tool-output/tool_link']
  for (const link of [...links, 'snapshot/early/link']) fs.symlinkSync(outside, inData(link))
  for (const path of [outside, inData('snapshot/early'), ...links.map((link) => inData(link))]) backdate(path)
  const staying = [
    ...[...links, ...plantNeeded(store).files, `${packs}/pack-1.pack`, plant(`${packs}/tmp_pack_new`, 0)],
    ...[plant('tool-output/tool_recent', 6), plant('tool-output/notes.txt'), plant('snapshot/mine/notes.txt')],
    plantSnapshot('renamed', hash('sha1', directory)),
    plantSnapshot('recent'),
    plant(`snapshot/recent/${'a'.repeat(40)}/index`, 1),
    plant(`${packs}/tmp_pack_open`),
  ]
  const open = fs.openSync(inData(packs, 'tmp_pack_open'), 'r')
  const outsideBefore = fs.readdirSync(outside, { recursive: true })

  const { files } = await planReclaim({ store })
  expect(names(files)).toEqual(going.sort())
  const { stdout } = await cliHere('reclaim')
  for (const name of going) expect(stdout).toContain(name)
  staying.push(plant('tool-output/tool_unseen'))
  const { cleared } = await reclaim({ store, files: [...files.map(({ path }) => path), outside] })
  fs.closeSync(open)
  expect(cleared).toEqual(files)
  expect([...going, ...staying].filter((name) => fs.existsSync(inData(name)))).toEqual(staying)
  expect(fs.readdirSync(outside, { recursive: true })).toEqual(outsideBefore)
})

test('files stay for another channel, its trash and its old file', async () => {
  const store = copyFixture('v2')
  const other = copyFixture('v1', inData('opencode-local.db'))
  const { id, files } = plantNeeded(other)
  expect(await dead(store)).toEqual([])
  await deleteSessions({ store: other, ids: [id] })
  expect(await dead(store)).toEqual([])

  await cliHere('undo', '--db', other)
  await reclaim({ store: other, events: true })
  await deleteSessions({ store: other, ids: [id] })
  await emptyTrash({ store: other })
  expect(await dead(store)).toEqual([])
  await dropBackups({ store: other })
  expect(await dead(store)).toEqual(files)
  expect(await dead(copyFixture('v2', join(home(), 'copy.db')))).toEqual([])
})

test.each([
  ['is damaged', (path) => fs.writeFileSync(path, 'damaged'.repeat(1000))],
  ['is on a disk that is not there', (path) => fs.symlinkSync(join(home(), 'unmounted.db'), path)],
  [
    'is gone and has left its trash',
    async (path) => {
      await deleteSessions({ store: copyFixture('v2', path), ids: [idOf(path, 'Plain chat')] })
      fs.rmSync(path)
    },
  ],
])('nothing is cleared while another store %s', async (_, spoil) => {
  const store = copyFixture('v2')
  const file = plant('tool-output/tool_gone')
  sql(inData('of-a-plugin.db'), 'CREATE TABLE memory (text)')
  expect(await dead(store)).toEqual([file])
  await spoil(inData('opencode-local.db'))
  const { cleared, notes } = await reclaim({ store })
  expect([cleared, fs.existsSync(inData(file))]).toEqual([[], true])
  expect(notes.join()).toMatch(/opencode-local.db.* could not be read/)
})

describe.each(generations)('%s', (generation) => {
  test('real OpenCode reverts a turn afterwards, also in a project that was cleared', {
    timeout: 180_000,
  }, async () => {
    const v2 = generation === 'v2'
    const start = (directory) => startHost({ generation, directory, env: { HOME: home() } })
    const [kept, gone] = ['kept', 'gone'].map((name) => makeRepository(join(home(), name)))
    async function edit(host, directory) {
      fs.writeFileSync(join(directory, 'a.txt'), 'before')
      const id = await host.createSession({ directory })
      const input = { command: 'printf after > a.txt; seq 5000', description: 'Write' }
      host.model.queue({ toolCalls: [{ name: v2 ? 'shell' : 'bash', input }] })
      await host.prompt(id, 'Change it.')
      expect(fs.readFileSync(join(directory, 'a.txt'), 'utf8')).toBe('after')
      return id
    }
    async function revert(host, id, directory) {
      const messageID = (await host.messages(id)).find(({ type }) => type === 'user').id
      await host.request(
        'POST',
        v2 ? `/api/session/${id}/revert/stage` : `/session/${id}/revert`,
        { messageID, files: true },
        directory,
      )
      expect(fs.readFileSync(join(directory, 'a.txt'), 'utf8')).toBe('before')
    }
    const outputs = () => fs.globSync(inData('{tool-output/*,shell/*/*}'))

    await using first = await start(kept)
    const { store } = first
    const id = await edit(first, kept)
    const needed = outputs()
    const deleted = await edit(first, gone)
    await first.stop()
    hostDelete(store, deleted)
    const pack = plant(`snapshot/${projectId(kept)}/${hash('sha1', kept)}/objects/pack/tmp_pack_abc`)
    const unneeded = outputs().filter((path) => !needed.includes(path))
    expect([needed.length, unneeded.length]).toEqual([1, 1])
    for (const path of [inData('snapshot'), ...outputs()]) backdate(path)

    const { cleared } = await reclaim({ store })
    expect(names(cleared)).toEqual([pack, `snapshot/${projectId(gone)}`, relative(hostDataDir(), unneeded[0])].sort())
    await using second = await start(kept)
    await revert(second, id, kept)
    await revert(second, await edit(second, gone), gone)
  })
})
