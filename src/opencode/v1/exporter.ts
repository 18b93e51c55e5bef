import type { Row } from '../../sqlite/database.ts'
import { unlessDamaged } from '../../sqlite/soundness.ts'
import { type Fields, number, parseJson, strings, text } from '../../support/narrow.ts'
import {
  bulkyColumn,
  commonInfo,
  type Exporter,
  type ExportRequest,
  slimSessionRow,
  withoutNulls,
} from '../export/exporter.ts'
import { queuedMember } from '../export/queued.ts'
import {
  extended,
  type JsonPiece,
  type JsonPieces,
  jsonArray,
  jsonColumns,
  leftOpen,
  StoredJson,
} from '../export/stored-json.ts'
import { damageProblem } from '../faults/reading.ts'
import { internals, type StoreInternals } from '../internals.ts'
import { problemWith } from '../messages/parse.ts'
import type { Store } from '../store.ts'

const PARTS = `SELECT id, ${jsonColumns('data')} FROM part WHERE`
const MESSAGE = `SELECT id, time_created, ${jsonColumns('data')} FROM message WHERE id = ?`

export function exporter(store: Store): Exporter {
  return {
    format: 'v1',
    importCommand: 'opencode import FILE',
    *document(request) {
      yield '{"info":'
      yield* info(store, request)
      yield ',\n"messages":'
      yield* jsonArray(messages(store, request))
      yield* queuedMember(store, request)
      yield '}\n'
    },
  }
}

function* info(store: Store, request: ExportRequest): Generator<JsonPiece> {
  const row = slimSessionRow(store, request.id)
  const plain = withoutNulls({
    ...commonInfo(store, row, request),
    slug: row.slug,
    workspaceID: row.workspace_id,
    directory: row.directory,
    path: row.path,
    model: parseJson(row.model),
    version: row.version,
    share: row.share_url ? { url: row.share_url } : null,
    permission: parseJson(row.permission),
    time: withoutNulls({
      created: row.time_created,
      updated: row.time_updated,
      compacting: row.time_compacting,
      archived: row.time_archived,
    }),
  })
  yield* leftOpen([JSON.stringify(plain)])

  if ([row.summary_additions, row.summary_deletions, row.summary_files].some((count) => typeof count === 'number')) {
    const diffs = bulkyColumn(store, row, 'summary_diffs', request)
    yield `,"summary":{"additions":${number(row.summary_additions)},"deletions":${number(row.summary_deletions)}`
    yield `,"files":${number(row.summary_files)}${diffs ? ',"diffs":' : ''}`
    yield* diffs?.pieces() ?? []
    yield '}'
  }
  const revert = bulkyColumn(store, row, 'revert', request)
  if (revert) yield ',"revert":'
  yield* revert?.pieces() ?? []
  yield '}'
}

function* messages(store: Store, request: ExportRequest): Generator<JsonPieces> {
  const { db } = internals(store)
  for (const id of store.reader.messageIds(request.id)) {
    request.onMessage()
    const row = unlessDamaged(
      () => db.get(MESSAGE, id),
      () => ({ id, time_created: 0, damaged: true }),
    )
    if (row) yield message(store, row, request)
  }
}

/** A row on a damaged page has only its id, which an index holds too. */
function partRows({ db }: StoreInternals, messageId: string): Row[] {
  const oneByOne = (): Row[] =>
    strings(db.column('SELECT id FROM part WHERE message_id = ? ORDER BY id', messageId)).flatMap((id) =>
      unlessDamaged(
        () => db.all(`${PARTS} id = ?`, id),
        () => [{ id, damaged: true }],
      ),
    )
  return unlessDamaged(() => db.all(`${PARTS} message_id = ? ORDER BY id`, messageId), oneByOne)
}

function* message(store: Store, row: Row, request: ExportRequest): Generator<JsonPiece> {
  const { db } = internals(store)
  const id = text(row.id)
  const data = new StoredJson(db, 'message', 'data', row)
  const partIds = (partId: string): Fields => ({ id: partId, sessionID: request.id, messageID: id })
  const mark = (noun: 'Message' | 'Part', of: Row, broken: StoredJson, partId = text(of.id)): JsonPieces => {
    const problem = of.damaged ? damageProblem(`${noun} ${of.id}`) : problemWith(noun, text(of.id), 0)
    request.onProblem(problem)
    const metadata = { unreadable: broken.salvage() }
    return [JSON.stringify({ type: 'text', text: problem, ignored: true, metadata, ...partIds(partId) })]
  }
  const parts = partRows(internals(store), id).map((partRow) => {
    const part = new StoredJson(db, 'part', 'data', partRow)
    return part.isRecord ? extended(part.pieces(), partIds(text(partRow.id))) : mark('Part', partRow, part)
  })

  yield '{"info":'
  if (data.isRecord) yield* extended(data.pieces(), { id, sessionID: request.id })
  else {
    // The text is in the parts, which need some message to hang from.
    const model = { providerID: 'unknown', modelID: 'unknown' }
    yield JSON.stringify({
      id,
      sessionID: request.id,
      role: 'user',
      time: { created: row.time_created },
      agent: 'build',
      model,
    })
    parts.unshift(mark('Message', row, data, id.replace(/^(msg_)?/, 'prt_')))
  }
  yield ',"parts":'
  yield* jsonArray(parts)
  yield '}'
}
