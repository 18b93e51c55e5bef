import { UserError } from '../../support/errors.ts'
import { type Fields, fields, isFields, number, optionalNumber, optionalText, text } from '../../support/narrow.ts'
import { type Ids, isPlaceholder } from '../import/ids.ts'
import {
  checkSpend,
  commonColumns,
  jsonOrNull,
  messageTimes,
  projectRow,
  type SessionDocument,
} from '../import/session-rows.ts'
import { folderProjectId } from '../projects/projects.ts'
import type { TableRow } from '../rows/transfer.ts'
import { rootAbove } from '../sessions/activity.ts'

/** The rows that an export was made from. Images stay inside their messages, which is OpenCode's default. */
export function* importedRows(document: SessionDocument, ids: Ids): Generator<TableRow> {
  const { id: session_id, queued } = document
  const messages = inOrder(document)
  let seq = 0
  for (const { id: written, type, ...data } of messages) {
    const what = `message ${++seq}`
    check(type, data, what)
    checkSpend(data, what)
    const times = messageTimes(data, what)
    const id = ids.message(written, times.time_created)
    if (Array.isArray(data.content))
      data.content = data.content.map((item, index) => withCallId(item, `${id}_${index}`))
    yield { table: 'session_message', row: { id, session_id, type, seq, ...times, data: JSON.stringify(data) } }
  }
  for (const [index, { id, type, time, ...payload }] of queued.entries()) {
    const what = `queued message ${index + 1}`
    check(type, payload, what)
    const { time_created } = messageTimes({ time }, what)
    const waiting = { payload: JSON.stringify(payload), delivery: 'steer', enqueued_seq: ++seq, time_created }
    yield { table: 'session_inbox', row: { id: ids.message(id, time_created), session_id, type, ...waiting } }
  }
  yield { table: 'event_sequence', row: { aggregate_id: session_id, seq } }
  yield* ownRows(session_id, document.info, messages)
}

/** OpenCode cannot open a session that has a message without these. */
function check(type: unknown, { text: said, content }: Fields, what: string): void {
  if (!/^[a-z][a-z-]*$/.test(text(type))) throw new UserError(`${what} has no valid type`)
  if (type === 'user' && typeof said !== 'string') throw new UserError(`${what} has no text`)
  if (type === 'assistant' && !(Array.isArray(content) && content.every(isFields)))
    throw new UserError(`${what} has no valid content`)
}

/** Providers refuse a conversation in which two calls have one id. */
function withCallId(item: unknown, spare: string): unknown {
  return isFields(item) && item.type === 'tool' && isPlaceholder(item.id)
    ? { ...item, id: spare.replace('msg', 'call') }
    : item
}

/** Each unfinished message goes back before the first that was made after it. */
function inOrder({ messages, unfinished }: SessionDocument): Fields[] {
  const created = ({ time }: Fields): number => number(fields(time).created)
  const waiting = unfinished.toReversed()
  const merged = messages.flatMap((message) => {
    const earlier = waiting.splice(waiting.findLastIndex((other) => created(other) >= created(message)) + 1)
    return [...earlier.reverse(), message]
  })
  return [...merged, ...waiting.reverse()]
}

function ownRows(id: string, info: Fields, messages: readonly Fields[]): TableRow[] {
  const common = commonColumns(id, info, messages)
  const [time, fork, directory] = [fields(info.time), fields(info.fork), text(fields(info.location).directory)]
  const row = {
    ...common,
    directory,
    path: text(info.subpath),
    title: optionalText(info.title),
    fork_session_id: optionalText(fork.sessionID),
    fork_boundary: jsonOrNull(fork.boundary),
    permission: jsonOrNull(info.permissions),
    idle_outcome: optionalText(info.outcome),
    time_busy: optionalNumber(time.busy),
    time_idle: optionalNumber(time.idle),
    time_viewed: optionalNumber(time.viewed),
    resume_attempts: 0,
  }
  const isRepository = common.project_id !== folderProjectId(directory)
  return [projectRow(common.project_id, rootAbove(directory, row.path), isRepository), { table: 'session_v2', row }]
}
