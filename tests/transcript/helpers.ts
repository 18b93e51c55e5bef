import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { home } from '../support/home.ts'
import { sql } from '../support/stores.ts'

export const downloads = () => join(home(), 'Downloads')
export const read = (path) => readFileSync(path, 'utf8')
export const readJson = (path) => JSON.parse(read(path))
export const namesIn = (folder) => readdirSync(folder).sort()

let added = 0

/** Appends a message to a session of a v2 store, and gives its id. */
export function addMessage(path, sessionId, type, data) {
  const id = `msg_added${String(added++).padStart(6, '0')}`
  const stored = typeof data === 'string' ? data : JSON.stringify({ time: { created: 1, completed: 2 }, ...data })
  const seq = '(SELECT coalesce(max(seq), 0) + 1 FROM session_message)'
  sql(path, `INSERT INTO session_message VALUES (?, ?, ?, ${seq}, 1, 1, ?)`, id, sessionId, type, stored)
  return id
}

export const reply = (...content) => ({ agent: 'build', model: { id: 'demo', providerID: 'mock' }, content })

export function toolCall(input, ...content) {
  return {
    type: 'tool',
    id: 'call',
    name: 'read',
    time: { created: 1 },
    state: { status: 'completed', input, content },
  }
}
