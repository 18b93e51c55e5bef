// Pieces of message JSON that both generations write alike.

import type { Message, Role } from '../../model/message.ts'
import type { Todo, Tokens } from '../../model/session.ts'
import type { Row } from '../../sqlite/database.ts'
import { formatBytes } from '../../support/format.ts'
import { type Fields, fields, isFields, number, optionalNumber, optionalText, text } from '../../support/narrow.ts'
import type { MessageVersion } from '../reader.ts'

/** A message larger than this is marked as skipped rather than parsed. */
export const MESSAGE_LIMIT = 100 * 1024 * 1024

/** For a SELECT: `bytes`, and `data` unless it is over the limit. */
export const LIMITED_DATA = `octet_length(data) AS bytes, CASE WHEN octet_length(data) <= ${MESSAGE_LIMIT} THEN data END AS data`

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
