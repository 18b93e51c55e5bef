import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { fork } from '../../src/changes/fork.ts'
import { undo } from '../../src/changes/undo.ts'
import { readMessages } from '../../src/opencode/messages/conversation.ts'
import { ownSpend } from '../../src/opencode/sessions/cost.ts'
import { readStatuses } from '../../src/opencode/status/read.ts'
import { withStore } from '../../src/opencode/store.ts'
import { usageReport } from '../../src/reports/usage/usage.ts'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, dumpTables, idOf, KINDS, RELEASES, sessionTable, sql } from '../support/stores.ts'

const said = (store, id) =>
  withStore(store, (opened) =>
    Array.from(readMessages(opened, opened.reader.messageIds(id)), ({ role, created, parts }) => ({
      role,
      created,
      parts: parts.map(({ id: _, ...content }) => content),
    })),
  )

test.each([...KINDS, ...RELEASES])('in a %s store, a fork says the same, costs nothing and is undone', async (kind) => {
  vi.stubEnv('OPENCODE_SESSION_SNAPSHOT', 'never')
  onTestFinished(() => void vi.unstubAllEnvs())
  const store = copyFixture(kind)
  const [before, spent] = [dumpTables(store), (await usageReport({ store })).total]
  const ids = sql(store, `SELECT id FROM ${sessionTable(store)} WHERE revert IS NULL`).map(({ id }) => id)
  let forks = 0
  for (const id of ids) {
    const source = await said(store, id)
    if (source.length === 0) {
      await expect(fork({ store, id })).rejects.toThrow('There is nothing to fork')
      continue
    }
    const made = await fork({ store, id })
    forks++
    const copy = await said(store, made.id)
    expect(source).toEqual(made.notes.some((note) => note.includes('unfinished')) ? expect.arrayContaining(copy) : copy)
    await withStore(store, async (opened) => {
      expect(ownSpend(opened, [made.id])).toMatchObject({ cost: 0, tokens: { input: 0, output: 0 } })
      expect((await readStatuses(opened)).statuses.has(made.id)).toBe(false)
    })
  }
  expect(forks).toBeGreaterThan(1)
  expect((await usageReport({ store })).total).toEqual(spent)
  for (; forks > 0; forks--) await undo({ store })
  expect(dumpTables(store)).toEqual(before)
})

test("v1's own figures do not count a fork's cost again, and a broken row is copied as it is", async () => {
  const store = copyFixture('v1')
  const id = idOf(store, 'Plain chat')
  const broken = '{"cost": 1, "text'
  sql(store, 'UPDATE part SET data = ? WHERE id = (SELECT min(id) FROM part WHERE session_id = ?)', broken, id)
  const costs = () =>
    sql(store, `SELECT total(data ->> 'cost') AS messages, (SELECT total(cost) FROM session) AS rows FROM message`)
  const before = costs()
  await fork({ store, id })
  expect(costs()).toEqual(before)
  expect(sql(store, 'SELECT id FROM part WHERE data = ?', broken)).toHaveLength(2)
})

test("a fork at v1's request for a summary ends before it, so that its first prompt does not compact", async () => {
  const store = copyFixture('v1')
  const [{ id, at }] = sql(
    store,
    `SELECT session_id AS id, message_id AS at FROM part WHERE data ->> 'type' = 'compaction'`,
  )
  const made = await fork({ store, id, at })
  expect((await said(store, made.id)).at(-1).role).toBe('assistant')
})

test("resume runs OpenCode in the session's folder, and ends as it does", () => {
  const store = copyFixture('v2', join(home(), 'other.db'))
  const [id, folder, log] = [idOf(store, 'Plain chat'), join(home(), 'a "b" $(c)'), join(home(), 'log')]
  mkdirSync(folder)
  sql(store, 'UPDATE session_v2 SET directory = ?', folder)
  const program = join(home(), 'opencode')
  writeFileSync(program, `#!/bin/sh\nprintf '%s\\n' "$(pwd)" "$OPENCODE_DB" "$@" > '${log}'\nexit 3\n`, { mode: 0o755 })
  vi.stubEnv('PATH', `${home()}:${process.env.PATH}`)
  onTestFinished(() => void vi.unstubAllEnvs())

  const args = ['--standalone', `--session=${id}`]
  expect(cliJson('resume', id, '--db', store)).toMatchObject({ command: [program, ...args], directory: folder })
  expect(cli('resume', id, '--db', store).status).toBe(3)
  expect(readFileSync(log, 'utf8').trim().split('\n')).toEqual([folder, store, ...args])
})
