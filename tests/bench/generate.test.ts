import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { afterAll, describe, expect, test } from 'vitest'
import { generations, startHost } from '../support/host.ts'
import { generateStore } from './generate.ts'

const shape = {
  sessions: 120,
  messages: 8,
  toolOutputBytes: 200,
  giant: { messages: 400, toolOutputBytes: 200 },
  tree: { sessions: 20, depth: 9 },
}

function column(file: string, sql: string) {
  using db = new DatabaseSync(file, { readOnly: true })
  return db
    .prepare(sql)
    .all()
    .map((row) => Object.values(row)[0])
}

describe.each(generations)('a generated %s store', { timeout: 120_000 }, (generation) => {
  const folder = mkdtempSync(join(tmpdir(), 'generated-'))
  const store = generateStore(join(folder, 'store.db'), generation, shape)
  const [sessions, messages] = generation === 'v2' ? ['session_v2', 'session_message'] : ['session', 'message']
  afterAll(() => rmSync(folder, { recursive: true }))

  test('has the shape asked for, and is consistent', () => {
    expect(column(store.file, `SELECT count(*) FROM ${sessions}`)).toEqual([120])
    expect(column(store.file, `SELECT count(parent_id) FROM ${sessions}`)).toEqual([72])
    const tree = `WITH RECURSIVE tree(id, depth) AS (SELECT '${store.tree}', 0
      UNION ALL SELECT child.id, depth + 1 FROM ${sessions} child JOIN tree ON child.parent_id = tree.id)`
    expect(column(store.file, `${tree} SELECT count(*) || ' ' || max(depth) FROM tree`)).toEqual(['21 9'])
    expect(column(store.file, 'PRAGMA foreign_key_check')).toEqual([])
    const spent = `SELECT total(data ->> 'cost') FROM ${messages} WHERE session_id = s.id`
    const miscounted = `SELECT title FROM ${sessions} s WHERE abs(cost - (${spent})) > 1e-9`
    const forks = column(store.file, `SELECT title FROM ${sessions} WHERE title LIKE '%(fork #1)'`)
    expect(forks).not.toEqual([])
    expect(column(store.file, miscounted)).toEqual(generation === 'v2' ? forks : [])
  })

  test('is the same for the same seed, and differs for another', () => {
    const contents = (file: string) => column(file, `SELECT id || data FROM ${messages}`).join()
    const again = (seed: number) => contents(generateStore(join(folder, `${seed}.db`), generation, shape, seed).file)
    expect(again(1) === contents(store.file)).toBe(true)
    expect(again(2) === contents(store.file)).toBe(false)
  })

  test('is listed, exported, summed up and continued by real OpenCode', async () => {
    await using host = await startHost({ generation, store: store.file, directory: store.projects[0]!.directory })
    expect((await host.cli(['session', 'list'])).stdout).toContain(store.largest)
    expect((await host.cli(generation === 'v2' ? ['stats', '--all', '--full'] : ['stats'])).stdout).toMatch(/\$\d/)
    for (const id of column(store.file, `SELECT id FROM ${sessions}`) as string[]) {
      await host.api('GET', generation === 'v2' ? `/api/experimental/session/${id}/export` : `/session/${id}/message`)
    }
    const [ours] = column(store.file, `SELECT id FROM ${sessions} WHERE model ->> 'id' = 'demo' AND cost > 0`)
    host.model.otherwise('carrying on')
    expect(await host.prompt(ours as string, 'go on')).toBe('carrying on')
  })
})
