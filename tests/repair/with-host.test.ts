// Each fault as real OpenCode meets it: it fails, and after the repair it goes on with the session.
import { execFileSync } from 'node:child_process'
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { move } from '../../src/changes/move.ts'
import { undo } from '../../src/changes/undo.ts'
import { planRepair } from '../../src/maintenance/repair/plan.ts'
import { repair } from '../../src/maintenance/repair/repair.ts'
import { png } from '../bench/generate/png.ts'
import { home } from '../support/home.ts'
import { generations, startHost, waitFor } from '../support/host.ts'
import { copyFixture, dumpTables, sessionTable, sql } from '../support/stores.ts'
import { overwritePage, pagesOf, textTable } from './damage.ts'

const IMAGE = png(4, 4, () => 1)

/** 1.x sends images only to a model that is said to take them. */
function start(generation) {
  const seeing = {
    provider: { mock: { models: { demo: { modalities: { input: ['text', 'image'], output: ['text'] } } } } },
  }
  const env = { HOME: home(), ...(generation === 'v1' && { OPENCODE_CONFIG_CONTENT: JSON.stringify(seeing) }) }
  return startHost({ generation, env, service: true })
}

/** OpenCode 1 writes a prompt's summary as its turn starts and after each step, and does not wait for that to answer. */
async function untilSummarised({ generation, store }, id) {
  if (generation !== 'v1') return
  const query = `SELECT (SELECT count(*) FROM event WHERE aggregate_id = ? AND data -> '$.info.summary.diffs' IS NOT NULL
      AND data ->> '$.info.role' = 'user') >=
    (SELECT count(*) FROM message WHERE session_id = ? AND data ->> 'role' = 'user') +
    (SELECT count(*) FROM part WHERE session_id = ? AND data ->> 'type' = 'step-finish') AS done`
  await waitFor('the summaries', () => sql(store, query, id, id, id)[0].done, 20_000)
}

async function sessionWithHistory(host) {
  const id = await host.createSession()
  await host.prompt(id, 'The password is heron.')
  await untilSummarised(host, id)
  return id
}

async function expectContinues(host, id, remembered = 'The password is heron.') {
  host.model.queue((request) => provider(request) ?? 'Going on.')
  expect(await host.prompt(id, 'Go on.')).toBe('Going on.')
  expect(host.model.requests.at(-1).text).toContain(remembered)
  expect((await host.list()).map((session) => session.id)).toContain(id)
}

/** Refuses what real providers do. */
function provider({ body }) {
  const refuse = (message) => ({ error: { status: 400, message } })
  if (JSON.stringify(body.messages).includes('"image_url"'))
    return refuse('messages.2.content.1.image.source.base64: image exceeds 5 MB maximum')
  const answered = body.messages.map((message) => message.tool_call_id)
  const open = body.messages.flatMap((message) => message.tool_calls ?? []).find(({ id }) => !answered.includes(id))
  return open && refuse(`\`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${open.id}.`)
}

/** Also proves that it can be undone, and that twice is the same as once. */
async function mend(store, kind) {
  const kinds = async () => [...new Set((await planRepair({ store })).faults.map((fault) => fault.kind))]
  const rows = () => ({ ...dumpTables(store), project: [], event_sequence: [] })
  const before = rows()
  expect(await kinds()).toEqual([kind])
  await repair({ store })
  await undo({ store })
  expect(rows()).toEqual(before)
  await repair({ store })
  expect(await kinds()).toEqual([])
}

describe.each(generations)('%s', (generation) => {
  const v2 = generation === 'v2'

  test('damaged pages', async () => {
    const first = await start(generation)
    const id = await sessionWithHistory(first)
    for (const filler of ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h']) await first.prompt(id, filler.repeat(3000))
    await first.stop()
    const { store } = first
    const tables = ['project', 'event_sequence', 'migration', sessionTable(store), ...(v2 ? [] : ['message'])]
    const pages = [...tables, textTable(store)].map((table) => pagesOf(store, table, 'leaf').at(-1))
    for (const page of pages) overwritePage(store, page)
    await expect(start(generation).then((host) => host.list().finally(host.stop))).rejects.toThrow()

    expect((await repair({ store })).notes.join()).toContain(id)
    await using host = await start(generation)
    // The folder went with the project and the session, so the user names it.
    await move({ store, ids: [id], to: host.directory })
    await expectContinues(host, id)
  })

  test('broken JSON', async () => {
    await using host = await start(generation)
    const id = await sessionWithHistory(host)
    const { store } = host
    for (const table of v2 ? ['session_message'] : ['message', 'part'])
      sql(store, `UPDATE ${table} SET data = substr(data, 1, length(data) - 3)`)
    sql(store, `UPDATE ${sessionTable(store)} SET permission = '[{"a'`)
    await expect(host.prompt(id, 'Hello?')).rejects.toThrow('500')
    await expect(host.list()).rejects.toThrow('500')
    await mend(store, 'broken-json')
    await expectContinues(host, id, 'The password is heron')
  })

  test('a giant revert, which can still be taken back', async () => {
    await using host = await start(generation)
    const id = await sessionWithHistory(host)
    const command = `yes ${'x'.repeat(999)} | head -1500 | tee a.txt b.txt c.txt > d.txt`
    host.model.queue({ toolCalls: [{ name: v2 ? 'shell' : 'bash', input: { command, description: 'Write' } }] })
    await host.prompt(id, 'Write logs.')
    await untilSummarised(host, id)
    const messageID = (await host.messages(id)).findLast(({ type }) => type === 'user').id
    if (v2) await host.api('POST', `/api/session/${id}/revert/stage`, { messageID, files: true })
    else await host.api('POST', `/session/${id}/revert`, { messageID })
    // The app runs out of memory on what the server hands it, so that is what is measured.
    const served = async () => JSON.stringify([await host.list(), await host.messages(id)]).length
    expect(await served()).toBeGreaterThan(6_000_000)
    expect(existsSync(join(host.directory, 'a.txt'))).toBe(false)

    await mend(host.store, 'giant-diff')
    expect(await served()).toBeLessThan(100_000)
    await (v2 ? host.api('DELETE', `/api/session/${id}/revert`) : host.api('POST', `/session/${id}/unrevert`))
    expect(existsSync(join(host.directory, 'a.txt'))).toBe(true)
    await expectContinues(host, id)
  })

  test.each(['attached', 'read by a tool'])('a refused image that was %s', async (how) => {
    await using host = await start(generation)
    const id = await sessionWithHistory(host)
    host.model.otherwise((request) => provider(request) ?? 'ok')
    const [path, url] = [join(host.directory, 'a.png'), `data:image/png;base64,${IMAGE.toString('base64')}`]
    if (how !== 'attached') {
      writeFileSync(path, IMAGE)
      host.model.queue({ toolCalls: [{ name: 'read', input: { path, filePath: path } }] })
      await host.prompt(id, 'Look.')
    } else if (v2) {
      await host.api('POST', `/api/session/${id}/prompt`, { text: 'Look.', files: [{ uri: url, name: 'a.png' }] })
      await host.api('POST', `/api/experimental/session/${id}/wait`)
    } else await host.api('POST', `/session/${id}/message`, { parts: [{ type: 'file', mime: 'image/png', url }] })
    expect(await host.prompt(id, 'Hello?')).toBe('')
    await untilSummarised(host, id)
    await mend(host.store, 'refused')
    await expectContinues(host, id, 'was taken out here')
  })

  test('a tool call with no result', async () => {
    await using host = await start(generation)
    const id = await sessionWithHistory(host)
    host.model.otherwise((request) => provider(request) ?? 'ok')
    host.model.queue({ toolCalls: [{ name: 'glob', input: { pattern: '*.heron' } }] })
    await host.prompt(id, 'Search.')
    // Both make up a result for a call that was interrupted, but not for one that an earlier provider ran itself.
    const ranThere = v2 ? `'$.content[0].executed', json('true')` : `'$.metadata.providerExecuted', json('true')`
    sql(
      host.store,
      `UPDATE ${textTable(host.store)} SET data = json_set(data, ${ranThere}) WHERE data LIKE '%*.heron%'`,
    )
    expect(await host.prompt(id, 'Hello?')).toBe('')
    await untilSummarised(host, id)
    await mend(host.store, 'refused')
    await expectContinues(host, id, '*.heron')
  })

  test('a project whose id has changed', async () => {
    const first = await start(generation)
    const id = await sessionWithHistory(first)
    await first.stop()
    const amend = '-c user.name=Test -c user.email=test@localhost commit --amend --allow-empty -m amended'
    execFileSync('git', amend.split(' '), { cwd: first.directory })
    rmSync(join(first.directory, '.git/opencode'), { force: true })

    await using host = await start(generation)
    const listed = async () => (await host.cli(['session', 'list'])).stdout
    expect(await listed()).not.toContain(id)
    await mend(host.store, 'unlisted')
    expect(await listed()).toContain(id)
    await expectContinues(host, id)
  })

  test('a running session is refused, and does not hold up the others', async () => {
    await using host = await start(generation)
    const { store } = host
    const [running, idle] = [await sessionWithHistory(host), await sessionWithHistory(host)]
    const turn = host.model.hold()
    const done = host.prompt(running, 'Work.').catch(() => {})
    await turn.reached
    sql(store, `UPDATE ${sessionTable(store)} SET metadata = '{'`)
    await expect(repair({ store, id: running })).rejects.toThrow('running')
    expect(await repair({ store })).toMatchObject({ ids: [idle], incomplete: true })
    turn.release()
    await done
  })
})

test("broken JSON that fails OpenCode's migration of an older store", async () => {
  const store = copyFixture('1.14.48')
  sql(store, `UPDATE message SET data = substr(data, 1, 40) WHERE rowid = 2`)
  const [{ id }] = sql(store, 'SELECT session_id AS id FROM message WHERE rowid = 2')
  await expect(start('v1').then((host) => host.list().finally(host.stop))).rejects.toThrow()
  await repair({ store })
  await using host = await start('v1')
  await move({ store, ids: [id], to: host.directory })
  await expectContinues(host, id, 'Go on.')
})
