// Values that should be JSON and are not. OpenCode fails on the whole session, list or migration that meets one.

import type { SqlValue } from '../../sqlite/database.ts'
import { unlessDamaged } from '../../sqlite/soundness.ts'
import { quote, validJson } from '../../sqlite/sql.ts'
import { type Fields, fields, isFields, number, optionalText, parseJson, text } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import { dataField, MESSAGE_LIMIT } from '../messages/parse.ts'
import { type Cell, type NewValue, readRow, selectCells } from '../rows/cells.ts'
import type { Store } from '../store.ts'
import type { Copies } from './copies.ts'

const OF_SESSION = ['revert', 'summary_diffs', 'metadata', 'permission', 'model', 'fork_boundary']

export const JSON_COLUMNS: Record<string, string[]> = {
  session: OF_SESSION,
  session_v2: OF_SESSION,
  project: ['sandboxes', 'commands'],
  message: ['data'],
  part: ['data'],
  session_message: ['data'],
  session_part: ['data'],
}

function isBroken(column: string): string {
  const value = quote(column)
  // Most start with a brace, which saves parsing them twice.
  const notObject = column === 'data' ? `unicode(${value}) != 123 AND json_type(${value}) != 'object'` : '0'
  return `CASE WHEN ${value} IS NULL THEN 0 WHEN typeof(${value}) = 'text' AND json_valid(${value}) THEN ${notObject} ELSE 1 END`
}

const readable = (column: string): string =>
  `CASE WHEN octet_length(${quote(column)}) <= ${MESSAGE_LIMIT} THEN CAST(${quote(column)} AS BLOB) END AS raw`

const decoded = (raw: unknown): string => (raw instanceof Uint8Array ? new TextDecoder().decode(raw) : '')

export function brokenCells(store: Store, table: string, where: string, ...values: SqlValue[]): Cell[] {
  // SQLite also calls JSON invalid that is only nested too deep for it.
  const isOnlyDeep = (cell: Cell): boolean => {
    const { raw, type } = readRow(store, cell, `${readable(cell.column)}, typeof(${quote(cell.column)}) AS type`)
    return type === 'text' && isFields(parseJson(decoded(raw)))
  }
  return (JSON_COLUMNS[table] ?? [])
    .flatMap((column) => selectCells(store, table, column, `${where} AND ${isBroken(column)}`, ...values))
    .filter((cell) => !isOnlyDeep(cell))
}

/** The same version of the value from one of `copies`, or else a stand-in that holds what can be read of it. */
export function mendJson(store: Store, cell: Cell, copies: Copies): NewValue[] {
  const { table, column } = cell
  const row = readRow(store, cell, `time_created, time_updated, ${readable(column)}`)
  // OpenCode may have written it anew since it was found.
  if (readRow(store, cell, `${isBroken(column)} AS broken`).broken !== 1) return []
  const remains = decoded(row.raw)
  const whole = [
    remains,
    ...copies.of(cell.session).map((copy) =>
      unlessDamaged(
        () => copies.redactions.for(cell.session).stored(copyOf(copy, cell, row.time_updated)),
        () => '',
      ),
    ),
  ].find((json) => (column === 'data' ? isFields(parseJson(json)) : parseJson(json) !== undefined))
  if (whole) return [{ cell, to: whole }]
  if (column !== 'data') return [{ cell, to: column === 'sandboxes' ? '[]' : null }]

  const created = number(row.time_created)
  const as = (data: Fields): NewValue => ({ cell, to: JSON.stringify(data) })
  if (table === 'message') return [as(v1Message(store, cell, remains, created))]
  const note = noteFor(remains)
  const retyped = (type: string): NewValue => ({ cell: { ...cell, column: 'type', bytes: 0 }, to: type })
  if (table === 'session_part') return [as({ type: 'text', text: note }), retyped('text')]
  if (table === 'part') return [as(MARKER.test(remains) ? { type: 'step-start' } : { type: 'text', text: note })]

  const { type } = readRow(store, cell, 'type')
  if (type === 'user') return [as({ time: { created }, text: note })]
  if (type === 'idle') return [as({ time: { created }, outcome: 'interrupted' })]
  if (type !== 'assistant') return [as({ time: { created }, text: note, description: note }), retyped('synthetic')]
  const { agent = 'build', model = { providerID: UNKNOWN, id: UNKNOWN } } = neighbour(store, cell, `type = 'assistant'`)
  return [as({ time: { created, completed: created }, agent, model, content: [{ type: 'text', text: note }] })]
}

function copyOf(copy: Store, cell: Cell, updated: unknown): string {
  if (!internals(copy).schema.has(cell.table, cell.column)) return ''
  const row = readRow(copy, cell, `time_updated, ${readable(cell.column)}`)
  return row.time_updated === updated ? decoded(row.raw) : ''
}

const UNKNOWN = 'unknown'
/** Parts that say nothing. */
const MARKER = /"type":"(step-start|step-finish|patch|snapshot)"/

/** The stand-in's text, with every string of conversation up to the point where it breaks off. */
function noteFor(remains: string): string {
  const pieces = Array.from(remains.matchAll(/"(?:text|output|summary)":"/g), ({ 0: opening, index }) => {
    const start = index + opening.length
    // biome-ignore lint/suspicious/noControlCharactersInRegex: damage often leaves zeros, which end the string
    const stops = /\\u[\da-fA-F]{4}|\\["\\/bfnrt]|(["\\\x00-\x1f])/g
    stops.lastIndex = start
    let stop = stops.exec(remains)
    while (stop && !stop[1]) stop = stops.exec(remains)
    return text(parseJson(`"${remains.slice(start, stop?.index)}"`)).toWellFormed()
  }).filter(Boolean)
  if (pieces.length === 0) return '[What stood here was lost to damage in the store.]'
  return `[This was damaged in the store. What could be read of it follows.]\n${pieces.join('\n\n')}`
}

/** The last sound message of a kind, in the session or else in the store. OpenCode goes on with a stand-in's model. */
function neighbour(store: Store, { table, session }: Cell, kind: string): Fields {
  const { db } = internals(store)
  const sound = `SELECT data FROM ${table} WHERE ${kind} AND ${dataField(table, 'agent')} IS NOT NULL`
  const own = db.value(`${sound} AND session_id = ? ORDER BY time_created DESC LIMIT 1`, session)
  return fields(parseJson(own ?? db.value(`${sound} ORDER BY rowid DESC LIMIT 1`)))
}

/** Its text is in its parts, which only need a message of the right role to hang from. */
function v1Message(store: Store, cell: Cell, remains: string, created: number): Fields {
  const { db } = internals(store)
  const id = text(cell.key[0])
  const hasSteps = `SELECT 1 FROM part WHERE message_id = ? AND ${validJson('data')} ->> 'type' IN ('step-start', 'step-finish', 'tool')`
  const role = /"role":"(user|assistant)"/.exec(remains)?.[1] ?? (db.get(hasSteps, id) ? 'assistant' : 'user')
  const other = neighbour(store, cell, '1')
  const { providerID = UNKNOWN, modelID = UNKNOWN } = fields(other.model ?? other)
  const agent = optionalText(other.agent) ?? 'build'
  if (role === 'user') return { role, time: { created }, agent, model: { providerID, modelID } }

  const prompt = `SELECT id FROM message WHERE session_id = ? AND time_created <= ? AND ${dataField('message', 'role')} = 'user'
    ORDER BY time_created DESC, id DESC LIMIT 1`
  const directory = text(db.value('SELECT directory FROM session WHERE id = ?', cell.session))
  return {
    parentID: /"parentID":"(\w+)"/.exec(remains)?.[1] ?? db.value(prompt, cell.session, created) ?? id,
    role,
    mode: agent,
    agent,
    path: { cwd: directory, root: directory },
    cost: 0,
    tokens: { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } },
    modelID,
    providerID,
    time: { created, completed: created },
    finish: 'stop',
  }
}
