import { type LiveStatus, liveStatus } from '../../model/status.ts'
import { DAY } from '../../support/format.ts'
import { type Fields, fields, isFields, list, number, optionalText, parseJson, text } from '../../support/narrow.ts'
import { foldersInUse } from '../../support/processes.ts'
import { internals } from '../internals.ts'
import { dataField, parseError } from '../messages/parse.ts'
import { awaitsAnswer, awaitsPermission, type Marks, type StatusSource } from '../status/source.ts'

/** v1 does not record that a session was looked at, so only time ends the news of a failure. */
const LIFETIME = DAY

// A prompt typed during a turn is stored after the reply that is still being written.
const LAST_REPLIES = `SELECT s.id, s.directory, s.parent_id IS NULL AND s.time_archived IS NULL AS listed, m.time_created,
    ${dataField('m', '$.time.completed')} AS completed, ${dataField('m', 'error')} AS error
  FROM session s CROSS JOIN message m ON m.rowid = (
    SELECT rowid FROM message WHERE session_id = s.id AND time_created > ?1 AND time_created >= s.time_created
      AND ${dataField('message', 'role')} = 'assistant' ORDER BY time_created DESC, id DESC LIMIT 1)
  WHERE s.time_updated > ?1 AND (completed IS NULL OR error IS NOT NULL) ORDER BY m.time_created DESC`

const CHANGES = /^(permission|question)\.|^session\.(status|error|deleted)|^server\.instance\.disposed/

export const status: StatusSource = {
  marks(store, hostsSince) {
    const recent = Date.now() - LIFETIME
    const marks: Marks = { turns: [], ended: [] }
    for (const row of internals(store).db.all(LAST_REPLIES, Math.min(recent, hostsSince))) {
      const [id, since, error] = [text(row.id), number(row.time_created), parseJson(row.error) ?? row.error]
      if (error === null) marks.turns.push({ id, directory: text(row.directory), since })
      else if (row.listed && since > recent && fields(error).name !== 'MessageAbortedError')
        marks.ended.push([id, liveStatus('failed', parseError(error))])
    }
    return marks
  },
  turnLifetime: LIFETIME,

  // v1 answers for one folder at a time, opens any that it is asked about, and does not say which are open.
  async work(ask, { pid, turns, openFolders }) {
    const inUse = foldersInUse(pid)
    const covered = turns.filter(({ directory }) => openFolders.has(directory) || inUse(directory))
    const folders = [...new Set([...openFolders, ...covered.map(({ directory }) => directory)])]
    const askEach = (path: string, optional?: true): Promise<unknown[]> =>
      Promise.all(folders.map((folder) => ask(`${path}?directory=${encodeURIComponent(folder)}`, { optional })))
    const [statuses, permissions, questions] = await Promise.all([
      askEach('/session/status'),
      askEach('/permission'),
      askEach('/question', true),
    ])
    if (!statuses.every(isFields) || !permissions.every(Array.isArray)) return undefined
    const waiting = (replies: unknown[], read: (request: Fields) => LiveStatus): [string, LiveStatus][] =>
      replies
        .flatMap(list)
        .map(fields)
        .map((request) => [text(request.sessionID), read(request)])
    const running = statuses.flatMap((byId) => Object.keys(byId).filter((id) => fields(byId[id]).type !== 'idle'))
    return {
      running,
      waiting: [
        ...waiting(permissions, ({ permission, patterns }) => awaitsPermission(permission, patterns)),
        ...waiting(questions, (request) => awaitsAnswer(request.questions)),
        // A request can outlive the turn that made it, if that was stopped.
      ].filter(([id]) => running.includes(id)),
      covers: covered.map(({ id }) => id),
    }
  },

  eventPath: '/global/event',
  readEvent(event) {
    const type = text(fields(fields(event).payload).type)
    const directory = optionalText(fields(event).directory)
    const open = type === 'session.status' || type.endsWith('.asked')
    const tellsOfFolder = directory && (open || type === 'server.instance.disposed')
    return { matters: CHANGES.test(type), folder: tellsOfFolder ? { directory, open } : undefined }
  },
}
