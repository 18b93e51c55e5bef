import type { ToolCall } from '../../model/message.ts'
import { type Attachment, type Message, type PartContent, type Role, SESSION_LIST } from '../../model/message.ts'
import type { Row } from '../../sqlite/database.ts'
import {
  type Fields,
  fields,
  isFields,
  list,
  number,
  optionalNumber,
  optionalText,
  parseJson,
  strings,
  text,
} from '../../support/narrow.ts'
import { baseMessage, childSessionId, parseError, problemWith, unreadableMessage } from '../messages/parse.ts'

const MARKERS = ['step-start', 'step-finish', 'patch', 'snapshot', 'compaction', 'agent']

/** `row` has id, session_id, time_created, bytes and data; each of `partRows` has id, bytes and data. */
export function parseV1Message(row: Row, partRows: Row[]): Message {
  const data = parseJson(row.data)
  // The text is in the parts, so it survives a message row that cannot be read.
  const message = isFields(data) ? baseMessage(row, roleOf(data), text(data.role), data) : unreadableMessage(row)

  for (const partRow of partRows) {
    const id = text(partRow.id)
    const part = parseJson(partRow.data)
    message.bytes += number(partRow.bytes)
    if (!isFields(part)) {
      message.parts.push({ id, type: 'unreadable', problem: problemWith('Part', id, number(partRow.bytes)) })
      continue
    }
    if (part.type === 'patch') message.changedFiles = message.changedFiles.concat(strings(part.files))
    message.parts.push(Object.assign(partContent(part), { id }))
  }

  if (message.role === 'assistant' && isUserShell(message)) message.role = 'shell'
  if (message.role === 'user' && isHostMade(message)) message.role = 'note'
  return message
}

function roleOf(data: Fields): Role {
  if (data.role === 'assistant') return data.summary === true ? 'compaction' : 'assistant'
  return data.role === 'user' ? 'user' : 'unknown'
}

/** A typed command is stored as a reply that no model wrote: one `bash` call, with no step around it. */
function isUserShell({ parts, finish, tokens }: Message): boolean {
  const [part] = parts
  return parts.length === 1 && part?.type === 'tool' && part.name === 'bash' && finish === null && !tokens?.input
}

function isHostMade({ parts }: Message): boolean {
  return parts.length > 0 && parts.every((part) => part.type === 'marker' || (part.type === 'text' && part.synthetic))
}

function partContent(part: Fields): PartContent {
  const kind = optionalText(part.type) ?? 'unknown'
  switch (kind) {
    case 'text':
      if (fields(part.metadata).kind === SESSION_LIST) return { type: 'marker', kind: SESSION_LIST }
      return { type: 'text', text: text(part.text), synthetic: part.synthetic === true }
    case 'reasoning':
      return { type: 'reasoning', text: text(part.text) }
    case 'subtask':
      return { type: 'text', text: text(part.prompt), synthetic: false }
    case 'file':
      return { type: 'file', ...attachment(part) }
    case 'tool':
      return toolCall(part)
    default:
      return MARKERS.includes(kind) ? { type: 'marker', kind } : { type: 'other', kind, data: part }
  }
}

function attachment(value: unknown): Attachment {
  const { mime, filename, url } = fields(value)
  return { mime: text(mime), name: optionalText(filename), uri: text(url) }
}

function toolCall(part: Fields): ToolCall {
  const name = text(part.tool)
  const state = fields(part.state)
  const metadata = fields(state.metadata)
  const time = fields(state.time)
  return {
    type: 'tool',
    name,
    callId: text(part.callID),
    status: text(state.status),
    input: state.input,
    output: text(state.output),
    error: parseError(state.error),
    attachments: list(state.attachments).map(attachment),
    metadata,
    started: optionalNumber(time.start),
    ended: optionalNumber(time.end),
    childId: childSessionId(name, metadata),
  }
}
