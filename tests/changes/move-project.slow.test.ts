import { execFileSync } from 'node:child_process'
import { mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { CLI, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { makeRepository, startHost } from '../support/host.ts'
import { sessionRow, sessionTable, sql } from '../support/stores.ts'

function mercurialFolder() {
  const folder = join(home(), 'target')
  mkdirSync(folder)
  writeFileSync(join(folder, 'file'), 'text')
  for (const args of [['init'], ['commit', '--addremove', '-u', 'Test', '-m', 'First']])
    execFileSync('hg', args, { cwd: folder })
  return folder
}

function folderWithRemote() {
  const folder = makeRepository(join(home(), 'target'))
  execFileSync('git', ['-C', folder, 'remote', 'add', 'origin', 'https://example.com/a/b.git'])
  return folder
}

const start = (options) => startHost({ ...options, service: true, env: { HOME: home() } })
const listedIn = async (host, cwd) => (await host.cli(['session', 'list'], { cwd })).stdout

describe.each([
  ['a Mercurial folder on OpenCode 2', { generation: 'v2' }, mercurialFolder],
  ['a git folder with a remote on OpenCode 1.15.3', { generation: 'v1', release: '1.15.3' }, folderWithRemote],
])('a session that is moved to %s', (_, options, makeFolder) => {
  test.each(['running', 'stopped'])('while it is %s is listed there', async (state) => {
    const to = makeFolder()
    await using first = await start(options)
    const id = await first.createSession()
    const before = sessionRow(first.store, id)
    if (state === 'stopped') await first.stop()
    cliJson('move', id, '--to', to)
    await using host = state === 'stopped' ? await start(options) : first
    expect(await listedIn(host, to)).toContain(id)

    // One that is there under the wrong project is mended by moving it again.
    sql(host.store, `UPDATE ${sessionTable(host.store)} SET project_id = ? WHERE id = ?`, before.project_id, id)
    expect(cliJson('move', id, '--to', to).ids).toEqual([id])
    expect(await listedIn(host, to)).toContain(id)
  })
})

test('without Mercurial at hand the store names the project, and with it a renamed folder is found', async () => {
  const to = mercurialFolder()
  await using host = await start({ generation: 'v2' })
  const [id, native] = [await host.createSession(), await host.createSession({ directory: to })]
  await host.stop()
  execFileSync(process.execPath, [CLI, 'move', id, '--to', to], { env: { ...process.env, PATH: home() } })
  expect(sessionRow(host.store, id).project_id).toBe(sessionRow(host.store, native).project_id)

  renameSync(to, `${to}-renamed`)
  expect(cliJson('move')).toEqual([{ directory: to, sessions: 2, suggestion: `${to}-renamed` }])
})
