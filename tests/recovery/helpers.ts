import { join } from 'node:path'
import { exportSessions } from '../../src/transcript/export.ts'
import { home } from '../support/home.ts'
import { sql } from '../support/stores.ts'
import { readJson } from '../transcript/helpers.ts'

export const channelStore = (name = 'dev') => join(process.env.XDG_DATA_HOME!, `opencode/opencode-${name}.db`)

/** Every session of a store as its export, by id. */
export async function exportsOf(store, options = {}) {
  const { files } = await exportSessions({ store, all: true, out: join(home(), 'exports'), ...options })
  return Object.fromEntries(files.map(({ id, path }) => [id, readJson(path)]))
}

let added = 0

/** Appends a message to a session's v1 tables, and gives its id. */
export function addV1Message(store, sessionId, data, parts) {
  const serial = String(added++).padStart(6, '0')
  const [id, time] = [`msg_ffffff${serial}AAAAAAAAAAAAAA`, Date.parse('2040-01-01') + added]
  const sent = { role: 'user', agent: 'build', model: { providerID: 'mock', modelID: 'demo' }, time: { created: time } }
  const tokens = { input: 5, output: 3, reasoning: 0, cache: { read: 0, write: 0 } }
  const replied = {
    ...{ agent: 'build', mode: 'build', providerID: 'mock', modelID: 'demo', path: { cwd: '/', root: '/' } },
    ...{ cost: 0.5, tokens, time: { created: time, completed: time } },
  }
  const message = { ...(data.role === 'assistant' ? replied : sent), ...data }
  sql(store, 'INSERT INTO message VALUES (?, ?, ?, ?, ?)', id, sessionId, time, time, JSON.stringify(message))
  for (const [index, part] of parts.entries()) {
    const partId = `prt_ffff${serial}${String(index).padStart(2, '0')}AAAAAAAAAAAAAA`
    sql(store, 'INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)', partId, id, sessionId, time, time, JSON.stringify(part))
  }
  return id
}

export const said = (text) => [{ type: 'text', text }]
