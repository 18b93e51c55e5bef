// Writes conversations as the host does, with a rising event sequence, for either generation.
import { DatabaseSync } from 'node:sqlite'
import { sessionTable } from '../support/stores.ts'

export interface Said {
  text: string
  command?: string
  output?: string
}

export function hostWriter(path: string) {
  const table = sessionTable(path)
  const db = new DatabaseSync(path, { timeout: 10_000 })
  // A connection holds the log open only once it has read.
  db.exec('SELECT 1 FROM sqlite_schema')
  const run = (sql, ...values) => db.prepare(sql).run(...values)
  let clock = Date.UTC(2027, 0, 2)
  const touch = (session) =>
    run('INSERT INTO event_sequence VALUES (?, 1, NULL) ON CONFLICT DO UPDATE SET seq = seq + 1', session)

  function write(session, id, created, { text, command = '', output = '' }: Said) {
    const now = ++clock
    const input = { command }
    if (table === 'session_v2') {
      const tool = {
        type: 'tool',
        name: 'shell',
        state: { status: 'completed', input, content: [{ type: 'text', text: output }] },
      }
      const data = JSON.stringify({ time: { created }, content: [{ type: 'text', text }, tool] })
      run(
        `INSERT OR REPLACE INTO session_message VALUES (?, ?, 'assistant', ?, ?, ?, ?)`,
        id,
        session,
        created,
        created,
        now,
        data,
      )
    } else {
      const data = JSON.stringify({ role: 'assistant', time: { created, completed: created } })
      run('INSERT OR IGNORE INTO message VALUES (?, ?, ?, ?, ?)', id, session, created, created, data)
      const parts = [
        { type: 'text', text },
        { type: 'tool', tool: 'shell', state: { status: 'completed', input, output } },
      ]
      for (const [index, part] of parts.entries()) {
        run(
          'INSERT OR REPLACE INTO part VALUES (?, ?, ?, ?, ?, ?)',
          `${id}#${index}`,
          id,
          session,
          created,
          now,
          JSON.stringify(part),
        )
      }
    }
    touch(session)
    return { session, id, created }
  }

  return {
    session(id, title, parent: string | null = null) {
      const columns = 'id, project_id, parent_id, slug, directory, title, version, time_created, time_updated'
      run(
        `INSERT INTO ${table} (${columns}) SELECT ?, id, ?, 's', worktree, ?, '1', ?, ? FROM project LIMIT 1`,
        id,
        parent,
        title,
        ++clock,
        clock,
      )
      touch(id)
      return id
    },
    say: (session, said: Said) => write(session, `msg_${++clock}`, clock, said),
    edit: ({ session, id, created }, said: Said) => write(session, id, created, said),
    remove({ session, id }) {
      run(`DELETE FROM ${table === 'session' ? 'message' : 'session_message'} WHERE id = ?`, id)
      touch(session)
    },
    [Symbol.dispose]: () => db.close(),
  }
}
