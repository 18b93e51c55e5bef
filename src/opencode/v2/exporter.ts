import type { Row } from '../../sqlite/database.ts'
import { unlessDamaged } from '../../sqlite/soundness.ts'
import { plural } from '../../support/format.ts'
import { type Fields, fields, isFields, list, parseJson, text } from '../../support/narrow.ts'
import {
  bulkyColumn,
  commonInfo,
  type Exporter,
  type ExportRequest,
  slimSessionRow,
  withoutNulls,
} from '../export/exporter.ts'
import { withMedia } from '../export/media.ts'
import { queuedMember } from '../export/queued.ts'
import {
  extended,
  ifParsable,
  type JsonPiece,
  type JsonPieces,
  jsonArray,
  jsonColumns,
  leftOpen,
  StoredJson,
} from '../export/stored-json.ts'
import { damageProblem } from '../faults/reading.ts'
import { internals } from '../internals.ts'
import { problemWith } from '../messages/parse.ts'
import type { Store } from '../store.ts'
import { isOverridden } from './reader.ts'

const UNFINISHED = `CASE WHEN type = 'assistant' THEN data ->> '$.time.completed' IS NULL
                         WHEN type IN ('shell', 'compaction') THEN data ->> 'status' = 'running' END`

function messageSql(store: Store): string {
  return `SELECT id, type, time_created, ${jsonColumns('data')}, ${ifParsable('data', UNFINISHED)} AS unfinished,
    ${isOverridden(internals(store).schema)} AS overridden FROM session_message m WHERE id = ?`
}

export function exporter(store: Store): Exporter {
  return {
    format: 'v2',
    importCommand: 'opencode session import FILE',
    *document(request) {
      const row = slimSessionRow(store, request.id)
      yield '{"info":'
      yield* leftOpen([JSON.stringify(v2Info(store, row, request))])
      const revert = bulkyColumn(store, row, 'revert', request)
      if (revert) yield ',"revert":'
      if (revert) yield* revert.content ? [JSON.stringify(currentRevert(revert.parsed()))] : revert.slices()

      const unfinished: JsonPieces[] = []
      yield '},\n"messages":'
      yield* jsonArray(finishedMessages(store, request, unfinished))
      yield* documentEnd(store, unfinished, request)
    },
  }
}

/** The host neither exports nor imports a reply that never ended. Ours keeps it, under a key that imports ignore. */
export function* documentEnd(store: Store, unfinished: JsonPieces[], request: ExportRequest): Generator<JsonPiece> {
  const { id, onProblem } = request
  if (unfinished.length > 0) {
    onProblem(
      `The file of ${id} holds ${plural(unfinished.length, 'unfinished message')}, which OpenCode will not import.`,
    )
    yield ',\n"unfinished":'
    yield* jsonArray(unfinished)
  }
  yield* queuedMember(store, request)
  yield '}\n'
}

/** From a row of `session_v2`, without its `revert`. */
export function v2Info(store: Store, row: Row, request: ExportRequest): Fields {
  const model = parseJson(row.model)
  const boundary = parseJson(row.fork_boundary)
  return withoutNulls({
    ...commonInfo(store, row, request),
    fork: row.fork_session_id && boundary ? { sessionID: row.fork_session_id, boundary } : null,
    model: isFields(model) ? { id: model.id, providerID: model.providerID, variant: model.variant ?? 'default' } : null,
    location: withoutNulls({ directory: row.directory, workspaceID: row.workspace_id }),
    subpath: row.path || null,
    permissions: parseJson(row.permission),
    outcome: row.idle_outcome,
    time: withoutNulls({
      created: row.time_created,
      updated: row.time_updated,
      busy: row.time_busy,
      idle: row.time_idle,
      viewed: row.time_viewed,
      archived: row.time_archived,
    }),
  })
}

/** Early releases of v2 named each reverted file `path`, which an import refuses. */
function currentRevert({ files, diff: _, ...revert }: Fields): Fields {
  const renamed = list(files)
    .map(fields)
    .map(({ path, ...file }) => ({ file: path, ...file }))
  return files === undefined ? revert : { ...revert, files: renamed }
}

function* finishedMessages(store: Store, request: ExportRequest, unfinished: JsonPieces[]): Generator<JsonPieces> {
  const sql = messageSql(store)
  for (const id of store.reader.messageIds(request.id)) {
    request.onMessage()
    const row = unlessDamaged(
      () => internals(store).db.get(sql, id),
      () => null,
    )
    if (row === null) {
      const problem = damageProblem(`Message ${id}`)
      request.onProblem(problem)
      yield [JSON.stringify({ id, type: 'synthetic', ...unreadableNote(problem, 0, undefined) })]
    } else if (row?.unfinished) unfinished.push(message(store, row, request))
    else if (row) yield message(store, row, request)
  }
}

function* message(store: Store, row: Row, request: ExportRequest): Generator<JsonPiece> {
  const id = text(row.id)
  const type = text(row.type)
  const data = new StoredJson(internals(store).db, 'session_message', 'data', row)
  if (!data.isRecord) {
    const problem = problemWith('Message', id, 0)
    request.onProblem(problem)
    yield JSON.stringify({ id, type: 'synthetic', ...unreadableNote(problem, row.time_created, data.salvage()) })
    return
  }

  const parts = type === 'assistant' && row.overridden ? partRows(store, id) : []
  if (parts.length === 0) {
    yield* extended(withMedia(store, data, type, request), { id, type })
    return
  }
  const withoutContent = data.content ? [JSON.stringify({ ...data.parsed(), content: undefined })] : data.slices()
  yield* leftOpen(extended(withoutContent, { id, type }))
  yield ',"content":'
  yield* jsonArray(parts.map((part, index) => contentItem(store, part, `${id}#${index}`, request)))
  yield '}'
}

/** The data of a `synthetic` message that stands where a broken one was. */
export function unreadableNote(problem: string, created: unknown, salvaged: string | undefined): Fields {
  return { time: { created }, text: problem, description: problem, metadata: { unreadable: salvaged } }
}

function partRows(store: Store, messageId: string): Row[] {
  const { db } = internals(store)
  return db.all(`SELECT ${jsonColumns('data')} FROM session_part WHERE message_id = ? ORDER BY ordinal`, messageId)
}

function contentItem(store: Store, row: Row, id: string, request: ExportRequest): JsonPieces {
  const item = new StoredJson(internals(store).db, 'session_part', 'data', row)
  if (item.isRecord) return withMedia(store, item, 'assistant', request)
  const problem = problemWith('Part', id, 0)
  request.onProblem(problem)
  return [JSON.stringify({ type: 'text', text: problem })]
}
