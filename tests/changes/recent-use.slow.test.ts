import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, startHost } from '../support/host.ts'
import { age, copyFixture, idOf, sql } from '../support/stores.ts'

const start = (generation, options = {}) => startHost({ generation, env: { HOME: home() }, ...options })
const plan = (...conditions) => cliJson('clean', ...conditions, '--delete', '--dry-run')
const old = () => plan('--older-than', '30d').sessions.map(({ id }) => id)

async function oldSession(host) {
  const id = await host.createSession()
  await host.prompt(id, 'Hello.')
  age(host.store, 200)
  expect(old()).toEqual([id])
  return id
}

describe.each(generations)('with real OpenCode %s, clean spares', (generation) => {
  test('a fork that was made today and renamed, and a session imported today', async () => {
    // OpenCode 1 writes a prompt's row once more after the turn, so the store is aged only once it has stopped.
    await using first = await start(generation)
    const id = await first.createSession()
    await first.prompt(id, 'Hello.')
    await first.stop()
    age(first.store, 200)
    await using host = await start(generation)
    const route = `${generation === 'v2' ? '/api' : ''}/session/${id}`
    const fork = await host.api('POST', `${route}/fork`, {})
    cliJson('rename', (fork.data ?? fork).id, 'Another idea')
    expect(old()).toEqual([id])

    const command = generation === 'v2' ? ['session'] : []
    const file = join(home(), 'exported.json')
    writeFileSync(file, (await host.cli([...command, 'export', id])).stdout)
    await host.api('DELETE', route)
    await host.cli([...command, 'import', file])
    expect(cliJson().map((session) => session.id)).toContain(id)
    expect(old()).toEqual([])
  })
})

test('clean spares a session with a prompt queued today', async () => {
  await using host = await start('v2')
  const id = await oldSession(host)
  await host.api('POST', `/api/session/${id}/prompt`, { text: 'Later.', resume: false })
  expect(old()).toEqual([])
})

test('clean skips a session for as long as its schedule is active', async () => {
  await using host = await start('v2', { config: { experimental: { schedules: true } } })
  const id = await oldSession(host)
  const schedule = { sessionID: id, when: { every: '24 hours' }, prompt: 'Check the build.' }
  const { data } = await host.api('POST', '/api/experimental/schedule', schedule)
  expect(plan('--older-than', '30d')).toMatchObject({
    sessions: [],
    skipped: [{ session: { id }, reason: 'it has an active schedule' }],
  })
  await host.api('DELETE', `/api/experimental/schedule/${data.id}`)
  expect(old()).toEqual([id])
})

test('clean sees what OpenCode 1 has added to a migrated store', async () => {
  await using first = await start('v1')
  const [continued, empty] = [await oldSession(first), await first.createSession()]
  await first.stop()
  await using upgraded = await start('v2')
  await expect.poll(async () => (await upgraded.list()).length).toBe(2)
  await upgraded.stop()
  age(first.store, 200)
  expect(old()).toHaveLength(2)
  expect(plan('--empty').sessions).toMatchObject([{ id: empty }])

  await using again = await start('v1')
  for (const id of [continued, empty]) await again.prompt(id, 'Back again.')
  expect([old(), plan('--empty').sessions]).toEqual([[], []])
  const counts = plan('--older-than', '2100-01-01').sessions.map(({ id, messages }) => [id, messages])
  expect(Object.fromEntries(counts)).toEqual({ [continued]: 4, [empty]: 2 })
})

test('clean spares what was opened, restored or undeleted today', () => {
  const store = copyFixture('v2')
  age(store, 200)
  const ids = ['Cache', 'Old spike', 'Reverted'].map((title) => idOf(store, title))
  expect(old()).toEqual(expect.arrayContaining(ids))
  sql(store, 'UPDATE session_v2 SET time_viewed = ? WHERE id = ?', Date.now(), ids[0])
  cliJson('restore', ids[1])
  cliJson('delete', ids[2], '--yes')
  cliJson('undelete', ids[2])
  expect(old().filter((id) => ids.includes(id))).toEqual([])
})
