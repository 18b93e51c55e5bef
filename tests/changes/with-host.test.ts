import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { CLI, cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, run, startHost } from '../support/host.ts'
import { dumpTables, sessionRow, sql } from '../support/stores.ts'

const start = (generation, service = true) => startHost({ generation, service, env: { HOME: home() } })

describe.each(generations)('beside a running OpenCode %s', (generation) => {
  test('changes reach its clients, and undo is exact', async () => {
    await using host = await start(generation)
    const id = await host.createSession({ title: 'Work' })
    const before = sessionRow(host.store, id)
    const events = await host.events()

    expect(cliJson('archive', id).notes).toEqual([])
    expect(cliJson('rename', id, 'Renamed').notes).toEqual([])
    const types = generation === 'v2' ? ['session.archived', 'session.renamed'] : ['session.updated', 'session.updated']
    await expect.poll(() => events.map(({ type }) => type).filter((type) => types.includes(type))).toEqual(types)
    expect(await host.list()).toMatchObject([{ title: 'Renamed', archived: true }])

    cliJson('undo')
    cliJson('undo')
    expect(sessionRow(host.store, id)).toEqual(before)
  })

  test('a deleted session comes back whole and can be continued', async () => {
    await using host = await start(generation)
    const id = await host.createSession({ title: 'Work' })
    await host.prompt(id, 'Remember the word pelican.')
    await host.prompt(await host.createSession(), 'Another session.')
    const rowsOfSession = () =>
      Object.values(dumpTables(host.store))
        .flat()
        .filter((row) => row.includes(id))
    const before = rowsOfSession()
    const events = await host.events()

    expect(cliJson('delete', id, '--yes').notes).toEqual([])
    await expect.poll(() => events.map(({ type }) => type)).toContain('session.deleted')
    expect(rowsOfSession()).toEqual([])

    expect(cliJson('undelete', id).notes.join()).toContain('needs a reload')
    expect(rowsOfSession()).toEqual(expect.arrayContaining(before))
    host.model.queue('It was pelican.')
    expect(await host.prompt(id, 'Which word?')).toBe('It was pelican.')
    expect(host.model.requests.at(-1)!.text).toContain('Remember the word pelican.')
    expect(cli('undo').stderr).toContain('it has been continued since')
  })

  test('a running session is refused, even with --force', async () => {
    await using host = await start(generation)
    const id = await host.createSession()
    const turn = host.model.hold()
    const prompted = host.prompt(id, 'Take your time.')
    await turn.reached
    for (const change of [['archive'], ['delete', '--yes']]) {
      const { code, stderr } = await run(process.execPath, [CLI, ...change, id, '--force'], { env: process.env })
      expect([code, stderr]).toEqual([1, expect.stringContaining('it is running')])
    }
    turn.release()
    await prompted
    expect(cli('archive', id).status).toBe(0)
  })

  test('--db on a copy never reaches the live store', async () => {
    await using host = await start(generation)
    const id = await host.createSession()
    const copy = join(home(), 'copy.db')
    sql(host.store, 'VACUUM INTO ?', copy)
    expect(cliJson('delete', id, '--yes', '--db', copy).notes).toEqual([])
    expect(sessionRow(copy, id)).toBeUndefined()
    expect(sessionRow(host.store, id)).toBeDefined()
  })
})

test('a run claim that the host does not confirm protects nothing', async () => {
  await using host = await start('v2')
  const id = await host.createSession()
  sql(host.store, 'UPDATE session_v2 SET time_suspended = 1 WHERE id = ?', id)
  expect(cliJson('archive', id).ids).toEqual([id])
})

test('a host that cannot be asked gets SQL, and the user is told to reload', async () => {
  await using host = await start('v2', false)
  const id = await host.createSession()
  expect(cliJson('archive', id).notes).toEqual([expect.stringContaining('needs a reload')])
  expect(await host.list()).toMatchObject([{ archived: true }])
})

test('a hung host delays a change but does not stop it', async () => {
  await using host = await start('v2')
  const id = await host.createSession()
  process.kill(host.pid, 'SIGSTOP')
  const { status, stderr } = cli('archive', id)
  process.kill(host.pid, 'SIGCONT')
  expect([status, stderr]).toEqual([0, expect.stringContaining('needs a reload')])
})

test('a service file that cannot be read is passed over', async () => {
  await using host = await start('v2')
  const id = await host.createSession()
  symlinkSync('gone', join(host.env.XDG_STATE_HOME, 'opencode/service-dev.json'))
  expect(cliJson('archive', id).notes).toEqual([])
})
