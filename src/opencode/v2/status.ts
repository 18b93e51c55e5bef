import { type LiveStatus, liveStatus } from '../../model/status.ts'
import { DAY } from '../../support/format.ts'
import { fields, isFields, list, number, optionalText, text } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import { dataField } from '../messages/parse.ts'
import { awaitsPermission, type Marks, type StatusSource } from '../status/source.ts'

/** Nothing ever views the sessions that scripts run, so their endings would pile up. */
const LIFETIME = 7 * DAY

const ENDED = `SELECT id, idle_outcome, CASE idle_outcome WHEN 'failed' THEN (
    SELECT ${dataField('m', '$.error.message')} FROM session_message m
    WHERE session_id = s.id AND type = 'idle' ORDER BY seq DESC LIMIT 1) END AS error
  FROM session_v2 s WHERE parent_id IS NULL AND time_idle > max(?, coalesce(time_viewed, 0))
    AND time_archived IS NULL AND idle_outcome IS NOT 'interrupted' ORDER BY time_idle DESC`

const CHANGES = /^(permission|form)\.|^session\.(execution\.|viewed|deleted|archived|unarchived|renamed)/

function awaitsForm(form: unknown): LiveStatus {
  const { title, fields: asked } = fields(form)
  const questions = list(asked).flatMap((field) => optionalText(fields(field).description) ?? [])
  return liveStatus('waiting', questions.join(' ') || text(title), 'answer')
}

export const status: StatusSource = {
  marks(store) {
    const { db, schema } = internals(store)
    const column = (name: string): string => schema.columnOrNull('session_v2', name)
    const turns = db.all(
      `SELECT id, directory, max(${column('time_suspended')}, coalesce(${column('time_busy')}, 0)) AS since
       FROM session_v2 WHERE ${column('time_suspended')} IS NOT NULL`,
    )
    const ended = schema.has('session_v2', 'time_viewed') ? db.all(ENDED, Date.now() - LIFETIME) : []
    return {
      turns: turns.map((row) => ({ id: text(row.id), directory: text(row.directory), since: number(row.since) })),
      ended: ended.map((row): Marks['ended'][number] => [
        text(row.id),
        liveStatus(row.idle_outcome === 'failed' ? 'failed' : 'unread', optionalText(row.error)),
      ]),
    }
  },
  turnLifetime: LIFETIME,

  async work(ask, { turns }) {
    const { data: active } = fields(await ask('/api/session/active'))
    if (!isFields(active)) return undefined
    const running = Object.keys(active)
    // The folder of a running session is open already.
    const pending = (id: string, kind: string): Promise<unknown> =>
      ask(`/api/session/${encodeURIComponent(id)}/${kind}`, { optional: true }).then((reply) => fields(reply).data)
    const replies = await Promise.all(
      running.map(async (id) => ({ id, asks: await Promise.all([pending(id, 'permission'), pending(id, 'form')]) })),
    )
    if (replies.some(({ asks: [permissions] }) => !Array.isArray(permissions))) return undefined
    return {
      running,
      waiting: replies.flatMap(({ id, asks: [permissions, forms] }) =>
        [
          ...list(permissions).map((one) => awaitsPermission(fields(one).action, fields(one).resources)),
          ...list(forms).map(awaitsForm),
        ].map((live): [string, LiveStatus] => [id, live]),
      ),
      covers: turns.map(({ id }) => id),
    }
  },

  eventPath: '/api/event',
  readEvent: (event) => ({ matters: CHANGES.test(text(fields(event).type)) }),
}
