import { plural } from '../../support/format.ts'
import { text } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import { problemWith } from '../messages/parse.ts'
import type { Store } from '../store.ts'
import type { ExportRequest } from './exporter.ts'
import { withMedia } from './media.ts'
import { extended, type JsonPiece, type JsonPieces, jsonArray, jsonColumns, StoredJson } from './stored-json.ts'

/** The host's export leaves out what is still queued. Ours keeps it, under a key that imports ignore. */
export function* queuedMember(store: Store, request: ExportRequest): Generator<JsonPiece> {
  const ids = store.reader.queuedIds(request.id)
  if (ids.length === 0) return
  request.onProblem(
    `The file of ${request.id} holds ${plural(ids.length, 'queued message')}, which OpenCode will not import.`,
  )
  yield ',\n"queued":'
  yield* jsonArray(entries(store, ids, request))
}

function* entries(store: Store, ids: string[], request: ExportRequest): Generator<JsonPieces> {
  const { db, reader } = internals(store)
  for (const id of ids) {
    const found = reader.queue.row(id, `type, time_created, ${jsonColumns('data')}`)
    if (!found) continue
    const { table, column, row } = found
    const data = new StoredJson(db, table, column, row)
    const members = { id, type: text(row.type), time: { created: row.time_created } }
    if (data.isRecord) yield extended(withMedia(store, data, members.type, request), members)
    else {
      const problem = problemWith('Message', id, 0)
      request.onProblem(problem)
      yield [JSON.stringify({ ...members, text: problem, metadata: { unreadable: data.salvage() } })]
    }
  }
}
