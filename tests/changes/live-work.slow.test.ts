import { describe, expect, test } from 'vitest'
import { DAY } from '../../src/support/format.ts'
import { CLI, cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, run, startHost, waitFor } from '../support/host.ts'
import { copyFixture, idOf, sessionTable, sql } from '../support/stores.ts'

const start = (generation, options = {}) => startHost({ generation, service: true, env: { HOME: home() }, ...options })

/** Runs until its host has gone, or a file named `done` appears. */
const WAITING = 'until [ -e done ] || ! kill -0 $PPID; do sleep 0.1; done'

async function typeCommand(host, id) {
  const [path, body, table] =
    host.generation === 'v2'
      ? [`/api/session/${id}/shell`, { command: WAITING }, 'session_message']
      : [`/session/${id}/shell`, { command: WAITING, agent: 'build' }, 'part']
  host.request('POST', path, body).catch(() => {})
  const running = `SELECT 1 FROM ${table} WHERE session_id = ? AND data LIKE '%"running"%'`
  await waitFor('the command to start', () => sql(host.store, running, id).length > 0)
}

async function startJob(host, id) {
  host.model.queue({ toolCalls: [{ name: 'shell', input: { command: WAITING, background: true } }] })
  await host.prompt(id, 'Start the server.')
}

const WORK = [
  ['v2', 'a background job', startJob],
  ['v2', 'a typed command', typeCommand],
  ['v1', 'a typed command', typeCommand],
] as const

describe.each(WORK)('on OpenCode %s, %s', (generation, _, begin) => {
  test('protects its session and the one above it, in the CLI and the tool, until it ends', async () => {
    await using host = await start(generation, { plugin: true })
    const [parent, id, caller] = [await host.createSession(), await host.createSession(), await host.createSession()]
    const table = sessionTable(host.store)
    sql(host.store, `UPDATE ${table} SET time_updated = ?`, Date.now() - 100 * DAY)
    await begin(host, id)
    sql(host.store, `UPDATE ${table} SET parent_id = ? WHERE id = ?`, parent, id)

    for (const change of [['archive'], ['delete', '--yes'], ['move', '--to', home()]])
      expect(cli(...change, id, '--force')).toMatchObject({ status: 1, stderr: expect.stringMatching(/it is running/) })
    expect(cli('delete', parent, '--yes', '--force').stderr).toContain('one of its sub-agents is running')
    const plan = cliJson('clean', '--older-than', '2100-01-01', '--delete', '--dry-run', '--force')
    expect(plan.skipped.map(({ session }) => session.id)).toEqual([parent])
    expect(await host.callTool(caller, 'archive', { session_ids: [id] })).toContain('it is running')

    await run('touch', ['done'], { cwd: host.directory, env: process.env })
    const archived = async () => (await run(process.execPath, [CLI, 'archive', id], { env: process.env })).code
    await expect.poll(archived, { timeout: 20_000 }).toBe(0)
  })

  test('left by a crash is a bare claim, which a new host or --force lifts', async () => {
    await using crashed = await start(generation)
    const id = await crashed.createSession()
    await begin(crashed, id)
    await crashed.stop('SIGKILL')
    expect(cli('archive', id).stderr).toContain('it is marked as running')
    expect(cliJson('archive', id, '--force').ids).toEqual([id])
    cliJson('undo')

    await using _host = await start(generation)
    const archived = async () => (await run(process.execPath, [CLI, 'archive', id], { env: process.env })).code
    await expect.poll(archived, { timeout: 20_000 }).toBe(0)
  })
})

test.each(generations)('work on the second of two OpenCode %s hosts holds against --force', async (generation) => {
  const env = { HOME: home(), OPENCODE_SERVER_PASSWORD: 'shared' }
  await using _first = await start(generation, { env })
  await using second = await start(generation, { env, service: false })
  const id = await second.createSession()
  await typeCommand(second, id)
  const { stderr } = await run(process.execPath, [CLI, 'archive', id, '--force'], { env: { ...process.env, ...env } })
  expect(stderr).toContain('it is running')
})

test('a job of an unknown kind protects its session, and with no host open its mark lapses after a day', () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  const columns = 'notification_id, id, session_id, kind, status, recovery, time_created, time_updated'
  sql(store, `INSERT INTO job (${columns}) VALUES ('n', 'j', ?, 'video', 'running', '{}', ?, 0)`, id, Date.now())
  expect(cli('archive', id).stderr).toContain('it is marked as running')
  sql(store, 'UPDATE job SET time_created = ?', Date.now() - 2 * DAY)
  expect(cliJson('archive', id).ids).toEqual([id])
})
