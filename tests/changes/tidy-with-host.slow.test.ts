import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { clean } from '../../src/changes/clean.ts'
import { planTitles, renameUntitled } from '../../src/changes/rename.ts'
import { undo } from '../../src/changes/undo.ts'
import { undoPath } from '../../src/support/paths.ts'
import { home } from '../support/home.ts'
import { generations, makeRepository, startHost } from '../support/host.ts'
import { age, copyFixture, idOf, sessionRow, sessionTable, sql } from '../support/stores.ts'
import { cliHere } from '../survival/doors.ts'

describe.each(generations)('with OpenCode %s', { timeout: 180_000 }, (generation) => {
  const start = (more = {}) => startHost({ generation, service: true, env: { HOME: home() }, ...more })

  test('titles cost no call, trivial sessions go, and a parent continues without its sub-agent', async () => {
    await using host = await start()
    const { store, model } = host
    const [greeted, failed, parent] = [
      await host.createSession(),
      await host.createSession(),
      await host.createSession(),
    ]
    await host.prompt(greeted, 'hi')
    model.queue({ error: { status: 400, message: 'No such model' } })
    await host.prompt(failed, 'Fix the build')
    const input = { description: 'Survey', prompt: 'Look around' }
    const call =
      generation === 'v1'
        ? { name: 'task', input: { ...input, subagent_type: 'general' } }
        : { name: 'subagent', input: { ...input, agent: 'general' } }
    model.queue({ toolCalls: [call] }, 'There is a walrus.', 'Done.')
    await host.prompt(parent, 'Delegate a survey')

    const placeholder = generation === 'v1' ? 'New session - 2026-01-01T00:00:00.000Z' : null
    sql(store, `UPDATE ${sessionTable(store)} SET title = ? WHERE id = ?`, placeholder, failed)
    const [calls, { time_updated }] = [model.requests.length, sessionRow(store, failed)]
    await renameUntitled({ store, ids: (await planTitles({ store })).sessions.map(({ id }) => id) })
    expect(await host.list()).toContainEqual(expect.objectContaining({ id: failed, title: 'Fix the build' }))
    expect(sessionRow(store, failed).time_updated).toBe(time_updated)
    await undo({ store })
    expect(sessionRow(store, failed).title).toBe(placeholder)
    expect(model.requests).toHaveLength(calls)

    expect((await clean({ store, action: 'delete', trivial: true })).ids.sort()).toEqual([greeted, failed].sort())
    expect((await clean({ store, action: 'delete', subagents: true, before: Date.now() })).ids).toHaveLength(1)
    expect(sql(store, `SELECT id FROM ${sessionTable(store)}`)).toEqual([{ id: parent }])
    expect(await host.prompt(parent, 'And now?')).toBe('ok')
    expect(model.requests.at(-1).text).toContain('There is a walrus.')
    await cliHere('transcript', parent, '--out', home())
    const transcript = readFileSync(join(home(), 'Test session.md'), 'utf8')
    expect(transcript).toContain('There is a walrus.')
    expect(transcript).toContain('which is no longer stored')
  })

  test('autoArchiveAfter makes one change, however many projects are open', async () => {
    const store = copyFixture(generation)
    age(store, 100)
    const old = idOf(store, 'Plain chat')
    await using host = await start({ plugin: true, pluginOptions: { autoArchiveAfter: '90d' } })
    const fresh = await host.createSession({ directory: makeRepository(join(home(), 'other')) })
    await expect.poll(() => sessionRow(store, old).time_archived, { timeout: 60_000 }).not.toBeNull()
    await undo({ store })
    expect(sql(undoPath(store), 'SELECT kind, state FROM change')).toEqual([{ kind: 'archive', state: 'undone' }])
    expect([old, fresh].map((id) => sessionRow(store, id).time_archived)).toEqual([null, null])
  })

  test('a bad autoArchiveAfter is reported, and the plugin works', async () => {
    await using host = await start({ plugin: true, pluginOptions: { autoArchiveAfter: 'soon' } })
    const id = await host.createSession()
    await expect.poll(host.output, { timeout: 30_000 }).toContain('The plugin option autoArchiveAfter is')
    expect(await host.callTool(id, 'list_sessions')).toContain(id)
    await host.command(id, 'list_sessions', '--text')
    expect(JSON.stringify(await host.messages(id))).toContain('Old sessions were not archived')
  })
})
