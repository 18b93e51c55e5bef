import type { Attachment, Message, PartContent, Role, ToolCall } from '../../model/message.ts'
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
import {
  baseMessage,
  childSessionId,
  parseError,
  parseModel,
  problemWith,
  unreadableMessage,
} from '../messages/parse.ts'

/** `row` has id, session_id, type, time_created, bytes and data. Rows of `session_part` override its content. */
export function parseV2Message(row: Row, partRows: Row[] = []): Message {
  const data = parseJson(row.data)
  if (!isFields(data)) return unreadableMessage(row)

  const kind = text(row.type)
  const [role, contents] = interpret(kind, data)
  const message = baseMessage(row, role, kind, data)
  message.changedFiles = strings(fields(data.snapshot).files)
  if (role === 'idle') message.finish = optionalText(data.outcome)

  const partId = (index: number): string => `${message.id}#${index}`
  const overrides = partRows.map((part, index): PartContent => {
    message.bytes += number(part.bytes)
    const item = parseJson(part.data)
    if (isFields(item)) return contentItem({ type: part.type, ...item })
    return { type: 'unreadable', problem: problemWith('Part', partId(index), number(part.bytes)) }
  })
  message.parts = (overrides.length > 0 ? overrides : contents).map((content, index) =>
    Object.assign(content, { id: partId(index) }),
  )
  return message
}

/** Accepts a message id or a part id. */
export function messageIdOf(id: string): string {
  return id.replace(/#\d+$/, '')
}

function interpret(kind: string, data: Fields): [Role, PartContent[]] {
  switch (kind) {
    case 'user':
      return ['user', [textPart(data.text), ...list(data.files).map(filePart)]]
    case 'assistant':
      return ['assistant', list(data.content).map(contentItem)]
    case 'shell':
      return ['shell', [shellCall(data)]]
    case 'compaction':
      return ['compaction', [textPart(data.summary)]]
    case 'synthetic':
    case 'system':
    case 'skill':
      return ['note', [textPart(data.text, true)]]
    case 'idle':
      return ['idle', []]
    case 'model-switched':
      return ['switch', [textPart(`Model switched to ${parseModel(data.model) ?? 'unknown'}`, true)]]
    case 'agent-switched':
      return ['switch', [textPart(`Agent switched to ${text(data.agent)}`, true)]]
    case 'location-switched':
      return ['switch', [textPart(`Moved to ${text(fields(data.location).directory)}`, true)]]
    default:
      return ['unknown', [{ type: 'other', kind, data }]]
  }
}

function textPart(value: unknown, synthetic = false): PartContent {
  return { type: 'text', text: text(value), synthetic }
}

function filePart(value: unknown): PartContent {
  return { type: 'file', ...attachment(fields(value)) }
}

function attachment(file: Fields): Attachment {
  const mime = text(file.mime)
  const inline = optionalText(file.data)
  const uri = inline ? `data:${mime};base64,${inline}` : (optionalText(file.uri) ?? text(fields(file.source).uri))
  return { mime, name: optionalText(file.name), uri }
}

function contentItem(value: unknown): PartContent {
  const item = fields(value)
  switch (item.type) {
    case 'text':
      return textPart(item.text)
    case 'reasoning':
      return { type: 'reasoning', text: text(item.text) }
    case 'tool':
      return toolCall(item)
    case 'file':
      return filePart(item)
    default:
      return { type: 'other', kind: optionalText(item.type) ?? 'unknown', data: value }
  }
}

function toolCall(item: Fields): ToolCall {
  const name = text(item.name)
  const state = fields(item.state)
  const time = fields(item.time)
  const metadata = fields(state.metadata)
  const content = list(state.content).map(fields)
  return {
    type: 'tool',
    name,
    callId: text(item.id),
    status: text(state.status),
    input: state.input,
    output: content
      .filter((piece) => piece.type !== 'file')
      .map((piece) => (piece.type === 'text' ? text(piece.text) : JSON.stringify(piece)))
      .join('\n'),
    error: parseError(state.error),
    attachments: content.filter((piece) => piece.type === 'file').map(attachment),
    metadata,
    started: optionalNumber(time.ran) ?? optionalNumber(time.created),
    ended: optionalNumber(time.completed),
    childId: childSessionId(name, metadata),
  }
}

function shellCall(data: Fields): ToolCall {
  const time = fields(data.time)
  const status = text(data.status)
  const captured = fields(data.output)
  // The host stores the first mebibyte and leaves its own flag false.
  const truncated = captured.truncated === true || number(captured.cursor) < number(captured.size)
  const stopped = status === 'timeout' || status === 'killed'
  return {
    type: 'tool',
    name: 'shell',
    callId: text(data.shellID),
    status: stopped ? 'error' : status === 'exited' ? 'completed' : status,
    input: { command: text(data.command) },
    output: text(captured.output),
    error: stopped ? status : null,
    attachments: [],
    metadata: { exit: data.exit, truncated },
    started: optionalNumber(time.created),
    ended: optionalNumber(time.completed),
    childId: null,
  }
}
