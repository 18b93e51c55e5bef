// What only the step from v1 to v2 needs: a store that holds both sets of tables, and a session that changes format.

import type { Message } from '../../model/message.ts'
import type { Generation } from '../../model/session.ts'
import { validJson } from '../../sqlite/sql.ts'
import { fields, number, optionalNumber, parseJson, strings } from '../../support/narrow.ts'
import type { Exporter, ExportRequest } from '../export/exporter.ts'
import type { JsonPieces } from '../export/stored-json.ts'
import { jsonArray } from '../export/stored-json.ts'
import { internals } from '../internals.ts'
import { countMessages, hasVersion } from '../messages/conversation.ts'

import type { LastSaid } from '../reader.ts'
import { treeIds } from '../sessions/tree.ts'
import { generationsOf, openStore, type Store } from '../store.ts'
import { documentEnd, exporter as v2Exporter, v2Info } from '../v2/exporter.ts'
import { Conversion, type ConvertedMessage } from './conversion.ts'
import { messagesIn, passage } from './passage.ts'

/** The old tables of a migrated store, on a connection of their own. */
export const openV1Tables = (path: string): Store => openStore(path, { generation: 'v1' })

/** For the old tables of a migrated store, its new ones; for any other, none. */
export function migratedTo(store: Store): Store[] {
  const { generation, migrated } = internals(store)
  return migrated && generation === 'v1' ? generationsOf(store).slice(0, 1) : []
}

/** The tree, and in a migrated store also those of its sub-agents that are left only in the v1 tables. */
export function treeWithV1Remains(store: Store, id: string): string[] {
  const { db, generation, migrated } = internals(store)
  const tree = treeIds(store, id)
  if (!migrated || generation === 'v1') return tree
  const whole = db.column(
    `WITH RECURSIVE tree(member) AS (
       SELECT value FROM json_each(?)
       UNION SELECT id FROM tree JOIN session ON parent_id = member WHERE id NOT IN (SELECT id FROM session_v2))
     SELECT member FROM tree`,
    JSON.stringify(tree),
  )
  return strings(whole)
}

/** The messages of these sessions, with those that a migrated store has only in its v1 tables: all that a delete takes. */
export function storedMessageCount(store: Store, ids: readonly string[]): number {
  const { db, generation, migrated } = internals(store)
  if (!migrated || generation === 'v1') return countMessages(store, ids)
  // The migration merges some messages into others, so only those after the last one that it carried over count.
  const carried = `SELECT max(old.time_created) FROM message old JOIN session_message new ON new.id = old.id
    WHERE old.session_id = member.value`
  const sql = `SELECT total((SELECT count(*) FROM message WHERE session_id = member.value
    AND time_created > coalesce((${carried}), -1) AND ${validJson('data')} ->> 'summary' IS NOT 1)) FROM json_each(?) member`
  return countMessages(store, ids) + number(db.value(sql, JSON.stringify(ids)))
}

/** A session's messages as they would read in `holder`. */
export function messagesAsIn(holder: Store, source: Store, sessionId: string): IteratorObject<Message> {
  const messages = messagesIn(holder, source, sessionId)
  // The note on renamed tools is the migration's own.
  return passage(source, holder) === 'v1-to-v2' ? messages.filter(({ kind }) => kind !== 'system') : messages
}

/** Whether another generation's tables have a session up to its last message. What lies before that is not read. */
export function hasLastMessageOf(holder: Store, source: Store, id: string, renamed: (id: string) => string): boolean {
  const holderHas = (tip: LastSaid | undefined): boolean => !tip || hasVersion(holder, { ...tip, id: renamed(tip.id) })
  const tip = source.reader.lastSaid(id)
  if (!tip || holderHas(tip)) return true
  if (internals(source).generation !== 'v1') return false
  if (source.path === holder.path && revertedSinceMigration(holder, renamed(id), tip)) return true

  // Some v1 messages have no counterpart in v2, such as a compaction that failed.
  let last: LastSaid | undefined
  for (const message of new Conversion(source, id).messages()) if (message.type !== 'system') last = message
  return holderHas(last)
}

/** v2 was given the message and has been prompted since, so if it lacks it, the user took it back. */
function revertedSinceMigration(store: Store, id: string, tip: LastSaid): boolean {
  const started = migrationStart(store)
  if (started === null || tip.updated >= started) return false
  const prompted = `SELECT 1 FROM session_message WHERE session_id = ? AND type = 'user' AND time_created > ?`
  return internals(store).db.get(prompted, id, started) !== undefined
}

/** When the migration from v1 began. Null unless it has also finished. */
export function migrationStart(store: Store): number | null {
  const { db, schema } = internals(store)
  const row = schema.has('kv') ? db.get(`SELECT value, time_created FROM kv WHERE key = 'migration.v1-v2'`) : undefined
  return fields(parseJson(row?.value)).phase === 'completed' ? optionalNumber(row?.time_created) : null
}

/** For each generation, the formats that its sessions can be converted to. */
const CONVERTERS: Record<Generation, Partial<Record<Generation, (store: Store) => Exporter>>> = {
  v1: { v2: convertingExporter },
  v2: {},
}

export const CONVERTED_FORMATS = [...new Set(Object.values(CONVERTERS).flatMap(Object.keys))] as Generation[]

/** In the store's own format, unless it can be converted to the one asked for. */
export async function exporterFor(store: Store, format?: Generation): Promise<Exporter> {
  const { generation, adapter } = internals(store)
  const converter = format && CONVERTERS[generation][format]
  return converter ? converter(store) : adapter.exporter(store)
}

function convertingExporter(store: Store): Exporter {
  return {
    ...v2Exporter(store),
    *document(request) {
      const conversion = new Conversion(store, request.id, request.onProblem)
      const unfinished: JsonPieces[] = []
      yield `{"info":${JSON.stringify(v2Info(store, conversion.sessionRow(), request))},\n"messages":`
      yield* jsonArray(finished(conversion.messages(), request, unfinished))
      yield* documentEnd(store, unfinished, request)
    },
  }
}

function* finished(
  messages: Iterable<ConvertedMessage>,
  request: ExportRequest,
  unfinished: JsonPieces[],
): Generator<JsonPieces> {
  for (const { id, type, data } of messages) {
    request.onMessage()
    const pieces = [JSON.stringify({ id, type, ...data })]
    if (type === 'assistant' && fields(data.time).completed === undefined) unfinished.push(pieces)
    else yield pieces
  }
}
