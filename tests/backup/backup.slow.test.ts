import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { deleteSessions } from '../../src/changes/delete.ts'
import { pin } from '../../src/changes/pins.ts'
import { backUp, withBackup } from '../../src/maintenance/backup/backup.ts'
import { PackReader, PackWriter } from '../../src/maintenance/backup/packs.ts'
import { planPrune, prune } from '../../src/maintenance/backup/prune.ts'
import { rewrite } from '../../src/maintenance/backup/rewrite.ts'
import { verifyBackup } from '../../src/maintenance/backup/verify.ts'
import { recover } from '../../src/maintenance/recovery/recover.ts'
import { listStranded } from '../../src/maintenance/recovery/stranded.ts'
import { withStore } from '../../src/opencode/store.ts'
import { isWholeFrame, PACK_BYTES, packPath, publish, stage } from '../../src/state/backup/files.ts'
import { pinsForListing } from '../../src/state/pins.ts'
import { UNWATCHED } from '../../src/support/task.ts'
import { exportsOf } from '../recovery/helpers.ts'
import { CLI, cli, cliJson } from '../support/cli.ts'
import { hostDelete, backUp as keepCopy, say, sessionsSaying } from '../support/history.ts'
import { home, REPO } from '../support/home.ts'
import { run } from '../support/host-process.ts'
import { copyFixture, dumpTables, idOf, KINDS, RELEASES, sessionRow, sessionTable, sql } from '../support/stores.ts'
import { damage, filesIn, machine, newStore, rsync, sizeOf, textOf } from './machines.ts'

function setUp(kind = 'v2') {
  const store = copyFixture(kind as 'v2')
  const folder = join(home(), 'backup')
  return { store, folder, from: folder, id: idOf(store, 'Plain chat') }
}

function lose(store, kind) {
  rmSync(dirname(store), { recursive: true })
  return newStore(kind === 'v1' ? 'v1' : 'v2')
}

function unsay(store, message) {
  const [{ session_id }] = sql(store, 'DELETE FROM session_message WHERE id = ? RETURNING session_id', message)
  sql(store, 'UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = ?', session_id)
}

describe.each(KINDS)('on a %s store', (kind) => {
  test('every export is the same after the store is lost and recovered, and pins are back', async () => {
    const request = setUp(kind)
    const { store, id } = request
    await backUp(request)
    say(store, id, 'a later prompt: \u0000 "é" \u2028 😀')
    sql(store, `UPDATE ${sessionTable(store)} SET cost = ? WHERE id = ?`, 0.1 + 0.2, id)
    await pin({ store, ids: [id] })
    const [tables, before] = [dumpTables(store), await exportsOf(store)]
    expect((await backUp(request)).written).toBe(1)
    expect(dumpTables(store)).toEqual(tables)

    lose(store, kind)
    // The timer may well run before the user gets to it.
    await backUp(request)
    await recover({ ...request, all: true })
    expect(await exportsOf(store)).toEqual(before)
    expect(await withStore(store, pinsForListing)).toEqual([id])
    expect((await recover({ ...request, all: true })).ids).toEqual([])
  })
})

test.each(RELEASES)('a store of OpenCode %s comes back the same', async (release) => {
  const [store, folder] = [copyFixture(release), join(home(), 'backup')]
  const before = await exportsOf(store)
  await backUp({ store, folder })
  for (const table of ['session', 'message', 'part', 'session_v2', 'session_message'])
    if (table in dumpTables(store)) sql(store, `DELETE FROM ${table}`)
  await recover({ store, from: folder, all: true })
  expect(await exportsOf(store)).toEqual(before)
})

test('it grows by what changed, changes no file, and keeps its files private', async () => {
  const request = setUp()
  const { store, folder, id } = request
  say(store, id, randomBytes(300_000).toString('base64'))
  await backUp(request)
  const [size, files] = [sizeOf(folder), filesIn(folder).map((file) => [file, readFileSync(file, 'hex')])]
  expect(await backUp(request)).toMatchObject({ written: 0, bytes: 0 })
  say(store, id, 'one more')
  await backUp(request)
  expect(sizeOf(folder) - size).toBeLessThan(2000)
  expect(files.map(([file]) => [file, readFileSync(file, 'hex')])).toEqual(files)
  for (const path of filesIn(folder, '**')) expect(statSync(path).mode & 0o077).toBe(0)
})

test('it holds no credential and no share secret, but the columns and tables that we do not know', async () => {
  const request = setUp('v1')
  const { store, folder, id } = request
  const later = (path) => {
    sql(path, 'ALTER TABLE session ADD COLUMN mood BLOB')
    sql(path, 'CREATE TABLE sticker (session_id TEXT REFERENCES session (id) ON DELETE CASCADE, name TEXT)')
  }
  later(store)
  sql(store, `UPDATE session SET mood = x'00ff' WHERE id = ?`, id)
  sql(store, `INSERT INTO sticker VALUES (?, 'star')`, id)
  sql(store, `INSERT INTO session_share VALUES (?, 'share', 'HUSH-share', 'https://example.com', 1, 1)`, id)
  const columns = 'id, email, url, access_token, refresh_token, time_created, time_updated'
  sql(store, `INSERT INTO account (${columns}) VALUES ('a', 'a@example.com', 'u', 'HUSH-a', 'HUSH-r', 1, 1)`)
  await backUp(request)
  expect(textOf(folder)).toContain('Plain chat')
  expect(textOf(folder)).not.toContain('HUSH')

  later(lose(store, 'v1'))
  await recover({ ...request, all: true })
  expect([...(sessionRow(store, id).mood as Uint8Array)]).toEqual([0, 255])
  expect(sql(store, 'SELECT name FROM sticker')).toEqual([{ name: 'star' }])
})

test('the recipe in the docs prints the rows of a session with zstd and jq', async () => {
  const request = setUp()
  await backUp(request)
  say(request.store, request.id, 'read me without the program')
  await backUp(request)
  const [, recipe] = /```sh\n(# Prints the rows[^`]+)```/.exec(readFileSync(join(REPO, 'docs/formats.md'), 'utf8'))!
  const [cwd] = filesIn(request.folder, '*/*')
  const printed = execFileSync('sh', ['-c', recipe], { cwd, env: { ...process.env, id: request.id }, encoding: 'utf8' })
  const rows = printed
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  const messages = rows.filter(({ table }) => table === 'session_message').map(({ row }) => row)
  expect(messages.sort((a, b) => a.seq - b.seq)).toEqual(
    sql(request.store, 'SELECT * FROM session_message WHERE session_id = ? ORDER BY seq', request.id),
  )
})

function withLongOutput({ store, id }) {
  const file = join(dirname(store), 'tool-output/tool_0123abc')
  mkdirSync(dirname(file))
  writeFileSync(file, Buffer.from('all of it \xff', 'latin1'))
  const state = { status: 'completed', input: {}, content: [], metadata: { truncated: true, outputPath: file } }
  const data = { time: { created: 1 }, content: [{ type: 'tool', id: 'call', name: 'grep', state }] }
  sql(
    store,
    `UPDATE session_message SET type = 'assistant', data = ? WHERE id = ?`,
    JSON.stringify(data),
    say(store, id, ''),
  )
  return file
}

test('a long output outlives its file, and comes back with its session', async () => {
  const request = setUp()
  const { store, id } = request
  const file = withLongOutput(request)
  await backUp(request)
  rmSync(file)
  say(store, id, 'a week later')
  await backUp(request)
  await prune({ ...request, before: Date.now(), shown: await planPrune({ ...request, before: Date.now() }) })

  expect((await recover({ ...request, ids: [id] })).notes).toEqual(['Put back 1 long output that OpenCode had pruned.'])
  lose(store, 'v2')
  await recover({ ...request, ids: [id] })
  expect(readFileSync(file, 'latin1')).toBe('all of it \xff')
})

test('what was deleted or taken back is still there, by its id or as of a time', async () => {
  const request = setUp()
  const { store, from, id } = request
  const other = idOf(store, 'Delegate a survey')
  const message = say(store, id, 'taken back')
  await backUp(request)
  const then = Date.now()
  await sleep(5)
  unsay(store, message)
  say(store, id, 'said instead')
  hostDelete(store, other)
  await backUp(request)

  expect((await listStranded(request)).sessions).toMatchObject([{ id: other, deleted: true, reason: 'backup' }])
  expect(cliJson('stranded', other, '--from', from).transcript).toContain('Delegate a survey')
  expect((await recover({ ...request, all: true })).ids).toEqual([])
  expect((await recover({ ...request, ids: [other] })).ids).toEqual([other])
  expect(cliJson('recover', id, '--from', from, '--as-of', new Date(then).toISOString()).ids).toHaveLength(1)
  expect(sessionsSaying(store, 'said instead')).toEqual([id])
  expect(sessionsSaying(store, 'taken back')).toHaveLength(1)
})

test('a backup of a store that was put back gives the command that catches up', async () => {
  const request = setUp()
  const putBack = keepCopy(request.store)
  say(request.store, request.id, 'said later')
  await backUp(request)
  putBack()
  const [, command] = (await backUp(request)).notes[0].split('run opencode-session ')
  expect(cli(...command.replace('~', home()).split(' ')).status).toBe(0)
  expect(sessionsSaying(request.store, 'said later')).toEqual([request.id])
  expect((await backUp(request)).notes).toEqual([])
})

test('--keep prunes last copies only once they are shown, and only in its own part of the folder', async () => {
  const request = setUp()
  const { store, folder, id } = request
  const laptop = machine('laptop', 'v2', { folder })
  say(laptop.store, id, 'only on the laptop')
  await laptop.on(backUp)
  const message = say(store, id, 'taken back')
  await backUp(request)
  unsay(store, message)
  await backUp(request)

  expect(cli('backup', '--to', folder, '--keep', '1d').stdout).toContain('nothing to prune')
  const refused = cli('backup', '--to', folder, '--keep', '0d')
  expect(refused.status).toBe(1)
  expect(refused.stdout).toContain('Plain chat: 1 old version, the last copy of 1 message')
  expect(textOf(folder)).toContain('taken back')

  const shown = await planPrune({ ...request, before: Date.now() })
  hostDelete(store, id)
  await backUp(request)
  await expect(prune({ ...request, before: Date.now(), shown })).rejects.toThrow('has changed since')

  rsync(folder, join(home(), 'copy'))
  expect(cli('backup', '--to', folder, '--keep', '0d', '--yes').stdout).toContain('the whole deleted session')
  expect(textOf(folder)).not.toContain('taken back')
  expect(textOf(folder)).toContain('only on the laptop')
  // A copy that never deletes brings the old files back.
  rsync(join(home(), 'copy'), folder)
  expect(await verifyBackup(request)).toMatchObject({ damaged: [], written: 0 })
  expect(textOf(folder)).not.toContain('taken back')
})

test('a rewrite can change lines, and leaves no trace of the old ones', async () => {
  const request = setUp()
  say(request.store, request.id, 'the password is swordfish')
  await backUp(request)
  const edit = (line) => (line.includes('swordfish') ? Buffer.from(`${line}`.replace('swordfish', 'gone')) : line)
  await withBackup(request, UNWATCHED, ({ own }) => rewrite(own, own.all(), UNWATCHED, edit))
  expect(textOf(request.folder)).not.toContain('swordfish')
  await recover({ ...request, store: lose(request.store, 'v2'), all: true })
  expect(sessionsSaying(request.store, 'the password is gone')).toEqual([request.id])
})

test.each([
  ['a damaged pack', 'packs', damage],
  ['a pack that is cut short', 'packs', (file) => truncateSync(file, statSync(file).size - 2)],
  ['a missing pack', 'packs', rmSync],
  ['a damaged index', 'index', damage],
])('--verify names and mends %s', async (_, kind, harm) => {
  const request = setUp()
  const before = await exportsOf(request.store)
  await backUp(request)
  const [file] = filesIn(request.folder, `*/*/${kind}/*`)
  harm(file)
  const { status, stderr } = cli('backup', '--to', request.folder, '--verify')
  expect([status, stderr]).toEqual([0, expect.stringContaining(file.slice(-26))])
  const notes = kind === 'index' ? [expect.stringContaining('No index lists')] : []
  expect(await verifyBackup(request)).toMatchObject({ damaged: [], lost: [], notes })
  await recover({ ...request, store: lose(request.store, 'v2'), all: true })
  expect(await exportsOf(request.store)).toEqual(before)
})

test('damage that the store cannot mend is named, and a recovery takes the version before it', async () => {
  const request = setUp()
  const { store, folder, id } = request
  await backUp(request)
  const first = filesIn(folder, '*/*/packs/*')
  say(store, id, 'in the damaged pack')
  await backUp(request)
  damage(filesIn(folder, '*/*/packs/*').find((file) => !first.includes(file)))
  hostDelete(store, id)
  expect(await verifyBackup(request)).toMatchObject({ lost: [{ id }], mended: [], incomplete: true })
  expect((await recover({ ...request, all: true })).incomplete).toBeUndefined()
  const { ids, notes, incomplete } = await recover({ ...request, ids: [id] })
  expect([ids, notes[0], incomplete]).toEqual([[id], expect.stringContaining('is read as it was at'), true])
})

test('what only a lost index file listed outlives a prune, though it shares a pack with what is listed', async () => {
  const request = setUp()
  const { store, folder, id } = request
  const other = idOf(store, 'Delegate a survey')
  say(store, other, 'the last copy')
  const message = say(store, id, 'taken back')
  await backUp(request)
  hostDelete(store, other)
  say(store, id, 'goes on')
  await backUp(request)
  rmSync(filesIn(folder, '*/*/index/*')[0])
  const unlisted = [expect.stringContaining('No index lists')]
  expect((await verifyBackup(request)).notes).toEqual(expect.arrayContaining(unlisted))

  unsay(store, message)
  const { stdout, stderr } = cli('backup', '--to', folder, '--keep', '0d', '--yes')
  expect(stdout).toContain('Pruned')
  expect([stderr]).toEqual(unlisted)
  expect(textOf(folder)).not.toContain('taken back')
  expect(textOf(folder)).toContain('the last copy')
})

test('a version is not called mended without the long output that only it had', async () => {
  const request = setUp()
  const file = withLongOutput(request)
  await backUp(request)
  rmSync(file)
  const [pack] = filesIn(request.folder, '*/*/packs/*')
  const sound = readFileSync(pack)
  damage(pack)
  expect(await verifyBackup(request)).toMatchObject({ lost: [{ id: request.id }], incomplete: true })
  writeFileSync(pack, sound)
  expect((await verifyBackup(request)).lost).toEqual([])
  await recover({ ...request, ids: [request.id] })
  expect(readFileSync(file, 'latin1')).toBe('all of it \xff')
})

test('a backup that has gone from its folder is not passed over in silence', async () => {
  const request = setUp()
  expect((await verifyBackup(request)).summary).toContain('no earlier backup')
  rmSync(request.folder, { recursive: true })
  expect((await backUp(request)).notes).toEqual([expect.stringContaining('is no longer in ~/backup')])
  expect((await backUp(request)).notes).toEqual([])
})

test('a dry run counts what is due, and writes nothing', async () => {
  const request = setUp()
  await backUp(request)
  const files = filesIn(request.folder)
  say(request.store, request.id, 'one more')
  expect(cli('backup', '--to', request.folder, '--dry-run').stdout).toContain('would back up 1 new or changed session')
  expect(filesIn(request.folder)).toEqual(files)
  expect(cli('backup', '--to', request.folder, '--dry-run', '--verify').status).toBe(2)
})

test('a folder that is not there, or a time before its first backup, is named as the cause', async () => {
  const request = setUp()
  await expect(recover({ ...request, all: true })).rejects.toThrow('There is no file or folder ~/backup')
  await backUp(request)
  await expect(recover({ ...request, all: true, asOf: 1000 })).rejects.toThrow('has nothing that old')
})

test('import refuses an empty name, and sends a backup or any file of a store to recover', async () => {
  const request = setUp()
  await backUp(request)
  expect(cli('import', '')).toMatchObject({ status: 2, stderr: expect.stringContaining('is empty') })
  for (const path of [request.folder, `${request.store}-shm`])
    expect(cli('import', path).stderr).toContain('recover --all --from')

  cliJson('export', request.id, '--out', request.folder)
  hostDelete(request.store, request.id)
  expect(cliJson('import', request.folder).ids).toContain(request.id)
})

test('a session that is asked for by its id is compared by its words', async () => {
  const request = setUp()
  const message = say(request.store, request.id, 'as it was')
  await backUp(request)
  sql(request.store, `UPDATE session_message SET data = '{"text' WHERE id = ?`, message)
  await recover({ ...request, ids: [request.id] })
  expect(sessionsSaying(request.store, 'as it was')).toHaveLength(1)
})

test('lines at and around the size of a pack come back as they were, from writers that take turns', async () => {
  const writers = ['one', 'other'].map((name) => join(home(), name))
  const packs = writers.map((writer) => new PackWriter(writer))
  // With their line ends, the first two fill a pack to the last byte that it can hold.
  const sizes = [PACK_BYTES - 2, PACK_BYTES, 5, PACK_BYTES + 1, 7, PACK_BYTES - 1, PACK_BYTES - 1, 3]
  const added = sizes.flatMap((size) =>
    packs.map((writer, index) => {
      const line = Buffer.from(randomBytes(size).toString('base64').slice(0, size))
      return { index, line, place: writer.add(line) }
    }),
  )
  for (const [index, writer] of packs.entries()) {
    writer.finish()
    await publish(writer.names.map((name) => packPath(writers[index], name)))
  }
  const readers = writers.map((writer) => new PackReader(writer))
  expect(added.map(({ index, line, place }) => readers[index].line(place)?.equals(line))).toEqual(added.map(() => true))
})

test.each([10, 1000, 300_000, PACK_BYTES + 300_000])('a file of %i bytes is whole only to its end', async (size) => {
  // Each of these gives another kind of block.
  const contents = [randomBytes(size), Buffer.alloc(size), Buffer.from(randomBytes(size / 2).toString('hex'))]
  for (const [index, content] of contents.entries()) {
    const path = join(home(), `${index}.zst`)
    stage(path, content)
    await publish([path])
    const file = readFileSync(path)
    const lengths = [0, 5, file.length >> 1, file.length - 4, file.length - 1, file.length]
    expect(lengths.filter((length) => isWholeFrame(file.subarray(0, length)))).toEqual([file.length])
  }
})

test('two backups at once write each session once', async () => {
  const { folder } = setUp()
  const runs = await Promise.all(
    [1, 2].map(() => run(process.execPath, [CLI, 'backup', '--to', folder, '--json'], { env: process.env })),
  )
  const [none, all] = runs.map(({ stdout }) => JSON.parse(stdout)).sort((a, b) => a.written - b.written)
  expect([none.written, all.written]).toEqual([0, all.sessions])
})

test('an erase names the folders that hold the session, and doctor says when each was written', async () => {
  const request = setUp()
  const { store, folder, id } = request
  expect(cli('doctor').stdout).toMatch(/Last backup.*never/)
  await backUp(request)
  expect(cli('doctor').stdout).toMatch(/~\/backup.*last ran just now/)
  const later = join(home(), 'later')
  await deleteSessions({ store, ids: [id] })
  await backUp({ store, folder: later })
  expect(cli('trash', '--empty', '--yes').stderr).toMatch(/these backup folders.*: ~\/backup\n/)
  cliJson('backup', '--to', folder, '--keep', '0d', '--yes')
  expect(textOf(folder).includes('"Plain chat"')).toBe(false)
})

test('a wrong folder or option is refused with its cause', () => {
  const { store, folder } = setUp()
  expect(cli('backup', '--to', store).stderr).toContain('is a file')
  expect(cli('backup', '--to', join(home(), 'disk/backup')).stderr).toContain('mount its disk')
  expect(cli('backup', '--verify').stderr).toContain('go with --to')
  expect(cli('backup', '--to', folder, '--keep', 'long').stderr).toContain('Cannot read "long"')
  expect(cli('recover', '--all', '--from', home()).stderr).toContain('no backup in it')
  expect(cli('recover', '--all', '--as-of', '1d').stderr).toContain('--as-of goes with')
  mkdirSync(join(folder, 'opencode-sessions-v2'), { recursive: true })
  expect(cli('backup', '--to', folder).stderr).toContain('newer release')
})
