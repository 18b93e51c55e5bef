// Stores in homes of their own, as on several machines.
import { execFileSync } from 'node:child_process'
import { globSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { hostDelete } from '../support/history.ts'
import { home } from '../support/home.ts'
import { copyFixture, sessionTable, sql } from '../support/stores.ts'

export const filesIn = (folder, pattern = '**/*.zst') => globSync(join(folder, pattern)).sort()
export const sizeOf = (folder) => filesIn(folder).reduce((sum, file) => sum + statSync(file).size, 0)

/** All that the files hold, by way of the zstd program. */
export const textOf = (folder) =>
  execFileSync('zstd', ['-dc', ...filesIn(folder)], { encoding: 'utf8', maxBuffer: 2 ** 30 })

export function damage(file) {
  const bytes = readFileSync(file)
  bytes[bytes.length >> 1] ^= 0xff
  writeFileSync(file, bytes)
}

export const rsync = (from, to) => execFileSync('rsync', ['-a', `${from}/`, to])

/** A store that OpenCode has only just made. */
export function newStore(kind, path?) {
  const store = copyFixture(kind, path)
  for (const { id } of sql(store, `SELECT id FROM ${sessionTable(store)}`)) hostDelete(store, id)
  if (kind === 'v2') sql(store, 'DELETE FROM session_inbox')
  if (kind === 'v2') sql(store, 'DELETE FROM blob')
  sql(store, 'DELETE FROM project')
  sql(store, 'UPDATE migration SET time_completed = ?', Date.now())
  return store
}

export const homeVariables = (HOME) => ({
  HOME,
  XDG_DATA_HOME: join(HOME, '.local/share'),
  XDG_CONFIG_HOME: join(HOME, '.config'),
  XDG_STATE_HOME: join(HOME, '.local/state'),
  XDG_CACHE_HOME: join(HOME, '.cache'),
})

/** `on(work)` runs in the machine's home, and hands `work` a request with its store and its folder. */
export function machine(name, kind, { empty = false, folder = join(home(), 'shared') } = {}) {
  const place = join(home(), name)
  const path = join(place, '.local/share/opencode/opencode.db')
  mkdirSync(place)
  const store = empty ? newStore(kind, path) : copyFixture(kind, path)
  async function on(work, more = {}) {
    const outer = homeVariables(home())
    Object.assign(process.env, homeVariables(place))
    try {
      return await work({ store, folder, ...more })
    } finally {
      Object.assign(process.env, outer)
    }
  }
  return { store, folder, home: place, on }
}

/** Each top-level session with the prompts in it, read with none of the product's code. */
export function conversations(store) {
  const table = sessionTable(store)
  const prompts =
    table === 'session'
      ? `SELECT p.data ->> 'text' AS text FROM message m JOIN part p ON p.message_id = m.id
         WHERE m.session_id = ? AND m.data ->> 'role' = 'user' ORDER BY m.time_created, m.id, p.id`
      : `SELECT data ->> 'text' AS text FROM session_message WHERE session_id = ? AND type = 'user' ORDER BY seq`
  return sql(store, `SELECT id, title, time_archived FROM ${table} WHERE parent_id IS NULL`).map((row) => ({
    id: String(row.id),
    title: row.title,
    archived: row.time_archived !== null,
    said: sql(store, prompts, row.id).map(({ text }) => text),
  }))
}
