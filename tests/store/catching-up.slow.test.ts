// The search index and the report cache find changes anywhere in a store, whoever made them.

import { copyFileSync, readdirSync, statSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { withCache } from '../../src/cache/cache.ts'
import { catchUp, changesSince } from '../../src/cache/catch-up.ts'
import { TODO_COUNTS } from '../../src/cache/todo-counts.ts'
import { messagesMark, sessionVersions, suspectsSince } from '../../src/opencode/sessions/versions.ts'
import { withStore } from '../../src/opencode/store.ts'
import { buildIndex } from '../../src/search/index/build.ts'
import { search } from '../../src/search/search.ts'
import { generateStore } from '../bench/generate.ts'
import { figures } from '../reports/figures.ts'
import { hostWriter } from '../search/writing.ts'
import { cliJson } from '../support/cli.ts'
import { home, REPO } from '../support/home.ts'
import { generations, startHost } from '../support/host.ts'
import { copyFixture, idOf, sessionTable, sql } from '../support/stores.ts'

async function indexedStore(generation) {
  const shape = {
    sessions: 200,
    subagentShare: 0.6,
    messages: 3,
    toolOutputBytes: 50,
    tree: { sessions: 60, depth: 6 },
  }
  const { file, projects, tree } = generateStore(join(home(), 'store.db'), generation, shape)
  Object.assign(process.env, { OPENCODE_DB: file, OPENCODE_SESSION_SNAPSHOT: 'never' })
  await buildIndex({ store: file })
  await figures(file)
  const topLevel = `SELECT id FROM ${sessionTable(file)} WHERE parent_id IS NULL AND time_archived IS NULL ORDER BY rowid`
  return { store: file, projects, tree, oldest: sql(file, topLevel)[0].id }
}

let caches = 0
async function expectCurrentReport(store) {
  const cached = await figures(store)
  process.env.OPENCODE_SESSION_INDEX_DIR = join(home(), `cache-${caches++}`)
  expect(cached).toEqual(await figures(store).finally(() => delete process.env.OPENCODE_SESSION_INDEX_DIR))
  return cached
}

async function holders(store, query, request = {}) {
  const { groups } = await search({ store, query, ...request })
  return groups.flatMap(({ hits }) => hits.map(({ sessionId }) => sessionId))
}

describe.each(generations)('on %s', (generation) => {
  test('after any writes, new sessions and deletes', async () => {
    const { store, tree } = await indexedStore(generation)
    const table = sessionTable(store)
    using host = hostWriter(store)
    const actions = ['say', 'spawn', 'delete', 'cut branch']

    for (const [index, pick] of fc.sample(fc.noBias(fc.nat()), { seed: 6, numRuns: 12 }).entries()) {
      const action = actions[index % actions.length]
      const among = action === 'cut branch' ? `WHERE parent_id = '${tree}'` : ''
      const ids = sql(store, `SELECT id FROM ${table} ${among} ORDER BY rowid LIMIT 250`).map(({ id }) => id)
      const picked = ids[pick % ids.length]
      const word = `quokka${index}x`
      const id = action === 'spawn' ? host.session(`ses_new${index}`, 'New', picked) : picked
      host.say(id, { text: word })
      expect(await holders(store, word), action).toEqual([id])
      if (action === 'delete' || action === 'cut branch') {
        await figures(store)
        // Its sub-agents stay, and so become top-level sessions.
        sql(store, `DELETE FROM ${table} WHERE id = ?`, id)
        expect(await holders(store, word)).toEqual([])
      }
      await expectCurrentReport(store)
    }
  })

  test('after messages come and go, though no counter moves', async () => {
    const file = copyFixture(generation)
    const table = generation === 'v2' ? 'session_message' : 'message'
    using host = hostWriter(file)
    const sessions = ['ses_a', 'ses_b', 'ses_c'].map((id) => host.session(id, id))
    const add = (id) => {
      host.say(id, { text: 'More' })
      sql(file, 'UPDATE event_sequence SET seq = 1 WHERE aggregate_id = ?', id)
    }
    const remove = (which, id) =>
      sql(file, `DELETE FROM ${table} WHERE rowid = (SELECT ${which}(rowid) FROM ${table} WHERE session_id = ?)`, id)
    const update = (only?) =>
      withStore(file, (store) =>
        withCache(store, TODO_COUNTS, async (db) => {
          await catchUp(store, db, TODO_COUNTS, { only })
          const cached = db.all('SELECT id, version FROM cached_session').map(({ id, version }) => [id, version])
          for (const { id, version } of sessionVersions(store, only)) expect(cached).toContainEqual([id, version])
        }),
      )
    const steps = {
      add,
      'remove the first': (id) => remove('min', id),
      'remove the last': (id) => remove('max', id),
      'update one': (id) => update([id]),
      'update all': () => update(),
    }

    // The table ends as it did before, but the cache has seen what lay between.
    const thereAndBack = ['update all', 'add', 'update one', 'remove the last', 'update all'].map((step) => [
      step,
      'ses_a',
    ])
    const step = fc.constantFrom('add', 'add', 'update all', ...Object.keys(steps))
    const random = fc.sample(fc.tuple(step, fc.constantFrom(...sessions)), { seed: 12, numRuns: 120 })
    for (const [name, id] of [...thereAndBack, ...random]) await steps[name](id)
  })

  test('a new message casts suspicion on its session alone', async () => {
    const file = copyFixture(generation)
    const id = idOf(file, 'Plain chat')
    using host = hostWriter(file)
    await withStore(file, (store) => {
      const known = { versions: sessionVersions(store).map(({ version }) => version), countOf: (ids) => ids.length }
      const then = messagesMark(store)
      host.say(id, { text: 'More' })
      expect(suspectsSince(store, known, { then, now: messagesMark(store) })).toEqual([id])
    })
  })

  test('after another program edits a row, however oddly, only that session is read again', async () => {
    const file = copyFixture(generation)
    const id = idOf(file, 'Plain chat')
    using _host = hostWriter(file)
    const changed = () =>
      withStore(file, (store) =>
        withCache(store, TODO_COUNTS, async (db) => {
          const { changed } = changesSince(store, db)
          await catchUp(store, db, TODO_COUNTS)
          return changed.map(({ id }) => id)
        }),
      )
    await changed()
    const edits = [
      `title = 'a' || char(0) || 'b'`,
      `title = 'a' || char(0) || 'c'`,
      `title = x'00ff'`,
      `directory = '/a' || char(10) || 'b'`,
      `directory = '/a' || char(10) || 'c'`,
      'cost = cost + 0.000001',
      'time_archived = 0',
    ]
    for (const edit of edits) {
      sql(file, `UPDATE ${sessionTable(file)} SET ${edit} WHERE id = ?`, id)
      expect(await changed(), edit).toEqual([id])
      expect(await changed(), edit).toEqual([])
    }
  })

  test('a sub-agent is listed under the parent that it has now', async () => {
    const file = copyFixture(generation)
    const table = sessionTable(file)
    using host = hostWriter(file)
    const heads = async () => (await search({ store: file, query: 'quokka' })).groups.map(({ session }) => session.id)
    host.say(host.session('ses_child', 'Child', 'ses_parent'), { text: 'quokka' })
    expect(await heads()).toEqual(['ses_child'])
    host.session('ses_parent', 'Parent')
    expect(await heads()).toEqual(['ses_parent'])
    // The next session takes over the number that the index gave the parent.
    sql(file, `DELETE FROM ${table} WHERE id = 'ses_parent'`)
    host.session('ses_other', 'Other')
    expect(await heads()).toEqual(['ses_child'])
    sql(file, `UPDATE ${table} SET parent_id = 'ses_other' WHERE id = 'ses_child'`)
    expect(await heads()).toEqual(['ses_other'])
  })

  test('after our own changes to an old session, and after a backup is put back', async () => {
    const { store, oldest, projects } = await indexedStore(generation)
    const { archived } = (await figures(store)).sessions
    const backup = join(home(), 'backup.db')
    copyFileSync(store, backup)
    // An open host keeps our writes in the log.
    const host = hostWriter(store)
    await figures(store)
    await holders(store, 'quokka')

    cliJson('rename', oldest, 'Quokka')
    expect(await holders(store, 'quokka')).toEqual([oldest])
    const { directory } = projects[2]!
    cliJson('move', oldest, '--to', directory)
    expect(await holders(store, 'quokka', { project: directory })).toEqual([oldest])
    cliJson('archive', oldest)
    expect((await expectCurrentReport(store)).sessions.archived).toBe(archived + 1)

    host[Symbol.dispose]()
    await figures(store)
    await holders(store, 'quokka')
    const [{ title }] = sql(backup, `SELECT title FROM ${sessionTable(store)} WHERE id = ?`, oldest)
    sql(store, 'PRAGMA wal_checkpoint(TRUNCATE)')
    copyFileSync(backup, store)
    expect(await holders(store, `"${title}"`, { limit: 1000 })).toContain(oldest)
    expect((await expectCurrentReport(store)).sessions.archived).toBe(archived)
  })

  test('after real OpenCode renames and continues an old session', async () => {
    const { store, oldest } = await indexedStore(generation)
    const [{ directory }] = sql(store, `SELECT directory FROM ${sessionTable(store)} WHERE id = ?`, oldest)
    sql(store, `UPDATE ${sessionTable(store)} SET model = '{"providerID":"mock","id":"demo"}' WHERE id = ?`, oldest)
    await using host = await startHost({ generation, directory, env: { OPENCODE_DB: store } })
    await host.createSession()
    const before = await figures(store)
    expect(await holders(store, 'quokka')).toEqual([])

    await host.request('PATCH', `${generation === 'v2' ? '/api' : ''}/session/${oldest}`, { title: 'Quokka' })
    expect(await holders(store, 'quokka')).toEqual([oldest])
    await host.prompt(oldest, 'A wombat')
    expect(await holders(store, 'wombat')).toContain(oldest)
    expect((await expectCurrentReport(store)).messages).toBeGreaterThan(before.messages)
  })
})

test('every session of a large store is compared once, whatever the gaps between rowids', async () => {
  const store = copyFixture('v2')
  const columns = 'project_id, slug, directory, version, time_created, time_updated'
  sql(
    store,
    `WITH RECURSIVE n(i) AS (SELECT -50 UNION ALL SELECT i + 1 FROM n WHERE i < 4500)
     INSERT INTO session_v2 (rowid, id, ${columns})
     SELECT i * 1000 + 999, 'ses_many' || i, ${columns} FROM n, (SELECT * FROM session_v2 LIMIT 1)`,
  )
  const all = sql(store, 'SELECT id FROM session_v2 ORDER BY rowid').map(({ id }) => id)
  const changedIds = () =>
    withStore(store, (opened) =>
      withCache(opened, TODO_COUNTS, async (db) => {
        const { changed } = changesSince(opened, db)
        await catchUp(opened, db, TODO_COUNTS)
        return changed.map(({ id }) => id).sort()
      }),
    )
  expect(await changedIds()).toEqual(all.toSorted())

  const edited = [0, 1999, 2000, 2001, -1].map((at) => all.at(at))
  for (const id of edited) sql(store, `UPDATE session_v2 SET title = 'Other' WHERE id = ?`, id)
  expect(await changedIds()).toEqual(edited.toSorted())
})

test('where the host keeps no counters, new messages are still found', async () => {
  const { store, oldest } = await indexedStore('v1')
  using host = hostWriter(store)
  for (const word of ['quokka', 'wombat']) {
    host.say(oldest, { text: word })
    sql(store, 'DELETE FROM event_sequence')
    expect(await holders(store, word)).toEqual([oldest])
    await expectCurrentReport(store)
  }
})

test('sessions from before the host kept counters are ruled out without their rows, until it writes to one', async () => {
  const file = copyFixture('v1')
  const id = idOf(file, 'Plain chat')
  sql(file, 'DELETE FROM event')
  sql(file, 'DELETE FROM event_sequence')
  await using host = await startHost({ generation: 'v1', env: { OPENCODE_DB: file } })
  await host.createSession()
  await withStore(file, async (store) => {
    const known = { versions: sessionVersions(store).map(({ version }) => version), countOf: (ids) => ids.length }
    const then = messagesMark(store)
    const suspects = () => suspectsSince(store, known, { then, now: messagesMark(store) })

    sql(file, 'UPDATE part SET time_updated = time_updated + 1 WHERE session_id = ?', id)
    expect(suspects()).toEqual([])
    expect(known.versions).not.toContain(sessionVersions(store, [id])[0].version)

    const [part] = sql(file, `SELECT * FROM part WHERE session_id = ? AND data ->> 'type' = 'text'`, id)
    const body = { id: part.id, sessionID: id, messageID: part.message_id, type: 'text', text: 'Quokka' }
    await host.request('PATCH', `/session/${id}/message/${part.message_id}/part/${part.id}`, body)
    expect(suspects()).toEqual([id])
  })
})

test('after the host files old sessions under another project', async () => {
  const { store, oldest } = await indexedStore('v1')
  using _host = hostWriter(store)
  // Only for a folder that is gone does OpenCode's project id decide where a session belongs.
  sql(store, `UPDATE session SET directory = '/gone/app/src' WHERE id = ?`, oldest)
  sql(store, 'UPDATE project SET time_updated = time_updated + 1')
  await holders(store, 'the')
  sql(
    store,
    `UPDATE project SET id = 'regrouped', worktree = '/gone/app', time_updated = time_updated + 1 WHERE rowid = 3`,
  )
  sql(store, `UPDATE session SET project_id = 'regrouped' WHERE id = ?`, oldest)
  expect(await holders(store, 'e', { project: '/gone/app' })).toContain(oldest)
})

/** A store that was last written long ago is trusted not to have changed while its file has not. */
function age(store, minutes) {
  const time = new Date(Date.now() - minutes * 60_000)
  utimesSync(store, time, time)
}

const OLDER = join(REPO, 'tests/fixtures/older')

test.each(readdirSync(OLDER).filter((name) => name.endsWith('.db')))('after another program edits %s', async (name) => {
  const store = join(home(), name)
  copyFileSync(join(OLDER, name), store)
  const table = sessionTable(store)
  age(store, 2)
  await buildIndex({ store })
  await figures(store)

  const [{ id }] = sql(store, `SELECT id FROM ${table} WHERE parent_id IS NULL ORDER BY rowid`)
  sql(store, `UPDATE ${table} SET title = 'Quokka', directory = '/elsewhere' WHERE id = ?`, id)
  age(store, 1)
  expect(await holders(store, 'quokka')).toEqual([id])
  await expectCurrentReport(store)
})

test('after a file of the same size and time is written over the store', async () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  const time = new Date(Date.now() - 60_000)
  utimesSync(store, time, time)
  await buildIndex({ store })
  const { archived } = (await figures(store)).sessions

  const { size } = statSync(store)
  sql(store, `UPDATE session_v2 SET title = 'Quokka', time_archived = 1 WHERE id = ?`, id)
  utimesSync(store, time, time)
  expect(statSync(store).size).toBe(size)
  expect((await figures(store)).sessions.archived).toBe(archived + 1)
  expect(await holders(store, 'quokka')).toEqual([id])
})

test('a queued prompt is found, and is gone once it is withdrawn, though no counter moves', async () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  expect(await holders(store, 'quokka')).toEqual([])
  sql(
    store,
    `INSERT INTO session_inbox (id, session_id, type, payload, delivery, enqueued_seq, time_created)
     VALUES ('msg_queued', ?, 'user', '{"text":"A quokka"}', 'queue', 999, 1)`,
    id,
  )
  expect(await holders(store, 'quokka')).toEqual([id])
  sql(store, 'DELETE FROM session_inbox')
  expect(await holders(store, 'quokka')).toEqual([])
})

test('the list follows a change in size, cost and todos', () => {
  const store = copyFixture('v1')
  const id = idOf(store, 'Plain chat')
  const first = (sort) => cliJson('list', '--sort', sort)[0]
  for (const sort of ['size', 'cost']) expect(first(sort).id).not.toBe(id)

  using host = hostWriter(store)
  host.say(id, { text: 'long '.repeat(100_000) })
  expect(first('size')).toMatchObject({ id, todos: { done: 0, total: 0 } })
  sql(store, 'UPDATE session SET cost = 1000 WHERE id = ?', id)
  expect(first('cost').id).toBe(id)
  sql(store, `INSERT INTO todo VALUES (?, 'Test', 'completed', 'high', 0, 1, 1)`, id)
  expect(first('cost').todos).toEqual({ done: 1, total: 1 })
})
