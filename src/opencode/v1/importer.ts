import { UserError } from '../../support/errors.ts'
import { type Fields, fields, isFields, list, optionalNumber, optionalText, text } from '../../support/narrow.ts'
import { derivedId } from '../convert/ids.ts'
import { type Ids, isPlaceholder, isUsableId } from '../import/ids.ts'
import {
  checkSpend,
  commonColumns,
  jsonOrNull,
  messageTimes,
  projectRow,
  type SessionDocument,
} from '../import/session-rows.ts'
import type { TableRow } from '../rows/transfer.ts'
import { rootAbove } from '../sessions/activity.ts'

/** The rows that an export was made from. */
export function* importedRows(document: SessionDocument, ids: Ids): Generator<TableRow> {
  const { id: session_id, messages, queued } = document
  /** By their ids in the file. */
  const prompts = new Map<unknown, string>()
  let lastPrompt: string | undefined

  for (const [index, { info, parts }] of messages.entries()) {
    const what = `message ${index + 1}`
    const { id: written, sessionID: _, ...data } = fields(info)
    if (data.role !== 'user' && data.role !== 'assistant') throw new UserError(`${what} has no valid info.role`)
    checkSpend(data, what)
    if (!Array.isArray(parts) || !parts.every(isPart)) throw new UserError(`${what} has no valid list of parts`)
    const times = messageTimes(data, what)
    const id = ids.message(written, times.time_created)
    if (data.role === 'user') {
      prompts.set(written, id)
      lastPrompt = id
    } else data.parentID = isUsableId('msg', data.parentID) ? (prompts.get(data.parentID) ?? data.parentID) : lastPrompt
    yield { table: 'message', row: { id, session_id, ...times, data: JSON.stringify(data) } }

    const partIds = ids.parts(
      parts.map((part) => part.id),
      id,
      times.time_created,
    )
    for (const [position, part] of parts.entries()) {
      const partId = text(partIds[position])
      const call = part.type === 'tool' && callIds(part, { id: partId, sessionID: session_id, messageID: id })
      yield {
        table: 'part',
        row: { id: partId, message_id: id, session_id, ...times, data: rowData({ ...part, ...call }) },
      }
    }
  }

  for (const [index, { id, type: _, time, ...prompt }] of queued.entries()) {
    const { time_created } = messageTimes({ time }, `queued message ${index + 1}`)
    const waiting = { delivery: 'steer', admitted_seq: index + 1, promoted_seq: null, time_created }
    const row = { id: ids.message(id, time_created), session_id, prompt: JSON.stringify(prompt), ...waiting }
    yield { table: 'session_input', row }
  }
  yield { table: 'event_sequence', row: { aggregate_id: session_id, seq: queued.length } }
  yield* ownRows(
    session_id,
    document.info,
    messages.map(({ info }) => fields(info)),
  )
}

/** Providers refuse a conversation in which two calls have one id, and a call's files are parts with ids of their own. */
function callIds({ callID, state }: Fields, own: { id: string; sessionID: string; messageID: string }): Fields {
  const { attachments } = fields(state)
  const files = list(attachments).map((file, index) => {
    const { id } = fields(file)
    return { ...fields(file), ...own, id: isUsableId('prt', id) ? id : derivedId(own.id, `${own.id}:${index}`) }
  })
  return {
    callID: isPlaceholder(callID) ? own.id.replace('prt', 'call') : callID,
    state: files.length > 0 ? { ...fields(state), attachments: files } : state,
  }
}

const isPart = (part: unknown): part is Fields => isFields(part) && typeof part.type === 'string'

/** A row's ids are its columns, and no part of its data. */
export function rowData({ id: _, sessionID: _session, messageID: _message, ...data }: Fields): string {
  return JSON.stringify(data)
}

/** The session's own row and its project's. `messages` are each message's data. */
export function ownRows(id: string, info: Fields, messages: readonly Fields[]): TableRow[] {
  const common = commonColumns(id, info, messages)
  const [directory, summary] = [text(info.directory), fields(info.summary)]
  const row = {
    ...common,
    directory,
    path: typeof info.path === 'string' ? info.path : null,
    title: optionalText(info.title) ?? `New session - ${new Date(Number(common.time_created)).toISOString()}`,
    share_url: optionalText(fields(info.share).url),
    summary_additions: optionalNumber(summary.additions),
    summary_deletions: optionalNumber(summary.deletions),
    summary_files: optionalNumber(summary.files),
    summary_diffs: jsonOrNull(summary.diffs),
    permission: jsonOrNull(info.permission),
  }
  return [projectRow(common.project_id, rootAbove(directory, text(info.path)), true), { table: 'session', row }]
}
