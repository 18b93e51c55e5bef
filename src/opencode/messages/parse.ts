// Pieces of message JSON that both generations write alike.

import type { Message, Role } from '../../model/message.ts'
import type { Todo, Tokens } from '../../model/session.ts'
import type { Row } from '../../sqlite/database.ts'
import { validJson } from '../../sqlite/sql.ts'
import { formatBytes } from '../../support/format.ts'
import {
  type Fields,
  fields,
  isFields,
  number,
  optionalNumber,
  optionalText,
  parseJson,
  text,
} from '../../support/narrow.ts'
import type { MessageVersion } from '../reader.ts'

/** A message larger than this is marked as skipped rather than parsed. */
export const MESSAGE_LIMIT = 100 * 1024 * 1024

/** For a SELECT: `bytes`, and `data` unless it is over the limit. */
export const LIMITED_DATA = `octet_length(data) AS bytes, CASE WHEN octet_length(data) <= ${MESSAGE_LIMIT} THEN data END AS data`

/** For a SELECT: a member of the JSON in a table's `data`, or NULL where that is broken or over the limit. */
export const dataField = (table: string, path: string): string =>
  `CASE WHEN octet_length(${table}.data) <= ${MESSAGE_LIMIT} THEN ${validJson(`${table}.data`)} ->> '${path}' END`

/** Below this, trimming costs more than it saves. */
const SHORT_ROW_BYTES = 2000

/** Like `LIMITED_DATA`, but SQLite drops these members of long rows, which halves the time that reading them takes. */
export function dataWithout(paths: string[]): string {
  const trimmed = `json_remove(${validJson('data')}, ${paths.map((path) => `'$.${path}'`).join(', ')})`
  return `octet_length(data) AS bytes, CASE
    WHEN octet_length(data) <= ${SHORT_ROW_BYTES} THEN data
    WHEN octet_length(data) <= ${MESSAGE_LIMIT} THEN ${trimmed} END AS data`
}

/** For a WHERE. */
export const IS_PARSABLE = `CASE WHEN octet_length(data) <= ${MESSAGE_LIMIT} THEN json_valid(data) END`

/** A row's share of its message's version. Summed over rows, it stays exact in a double. */
export const ROW_VERSION = 'coalesce(time_updated % 4294967296 + octet_length(data) * 7, 0)'

/** How much of a first prompt is fetched to label a session. */
export const PROMPT_EXCERPT = 2000

export function parseTokens(value: unknown): Tokens | null {
  if (!isFields(value)) return null
  const cache = fields(value.cache)
  return {
    input: number(value.input),
    output: number(value.output),
    reasoning: number(value.reasoning),
    cacheRead: number(cache.read),
    cacheWrite: number(cache.write),
  }
}

export function parseModel(value: unknown): string | null {
  const { providerID, modelID, id } = fields(value)
  const name = optionalText(modelID) ?? optionalText(id)
  return name && optionalText(providerID) ? `${providerID}/${name}` : name
}

/** From a column of JSON texts. */
export function distinctModels(values: unknown[]): string[] {
  return [...new Set(values.map((value) => parseModel(parseJson(value))))].filter((model) => model !== null)
}

export function parseError(value: unknown): string | null {
  if (!isFields(value)) return optionalText(value)
  const message = optionalText(value.message) ?? optionalText(fields(value.data).message)
  return message ?? optionalText(value.name) ?? optionalText(value.type) ?? JSON.stringify(value)
}

export function parseVersion(row: Row): MessageVersion {
  return { id: text(row.id), version: number(row.version) }
}

export function parseTodo(value: unknown): Todo {
  const { content, status } = fields(value)
  return { content: text(content), status: text(status) }
}

export function childSessionId(toolName: string, metadata: Fields): string | null {
  if (toolName !== 'subagent' && toolName !== 'task') return null
  return optionalText(metadata.sessionID) ?? optionalText(metadata.sessionId)
}

/** A message without parts, from its row and the JSON in it. */
export function baseMessage(row: Row, role: Role, kind: string, data: Fields): Message {
  const time = fields(data.time)
  return {
    id: text(row.id),
    sessionId: text(row.session_id),
    role,
    kind,
    created: optionalNumber(time.created) ?? number(row.time_created),
    completed: optionalNumber(time.completed),
    agent: optionalText(data.agent),
    model: parseModel(data.model ?? data),
    cost: number(data.cost),
    tokens: parseTokens(data.tokens),
    finish: optionalText(data.finish),
    error: parseError(data.error),
    changedFiles: [],
    parts: [],
    bytes: number(row.bytes),
    queued: false,
  }
}

/** Why a row could not be parsed, in words that name it. */
export function problemWith(noun: 'Message' | 'Part', id: string, bytes: number): string {
  if (bytes <= MESSAGE_LIMIT) return `${noun} ${id} is unreadable: it does not hold a valid JSON object.`
  return `${noun} ${id} was skipped: it is ${formatBytes(bytes)}, over the 100 MB limit.`
}

export function unreadableMessage(row: Row, bytes = number(row.bytes)): Message {
  const message = baseMessage(row, 'unreadable', 'unreadable', {})
  return { ...message, bytes, error: problemWith('Message', message.id, bytes) }
}
