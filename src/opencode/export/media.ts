// An export carries its images inside it, where the store may keep them in the blob table.

import { type Fields, fields, isFields, list, text } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import { attachmentBytes } from '../messages/conversation.ts'
import type { Store } from '../store.ts'
import type { ExportRequest } from './exporter.ts'
import type { JsonPiece, JsonPieces, StoredJson } from './stored-json.ts'

const REFERENCE_START = '"uri":"media:'
const REFERENCE_LENGTH = REFERENCE_START.length + 64 + 1

function base64(store: Store, uri: string): string | undefined {
  const bytes = attachmentBytes(store, { uri })
  return bytes && Buffer.from(bytes).toString('base64')
}

/** A stored message, or one item of its content, with its blobs inlined. */
export function withMedia(store: Store, value: StoredJson, type: string, request: ExportRequest): JsonPieces {
  if (value.content === null) return inlineInSlices(store, value.slices(), type)
  if (!value.content.includes('"media:')) return [value.content]

  const data = value.parsed()
  const isStored = (file: unknown): file is Fields => isFields(file) && text(file.uri).startsWith('media:')
  const unavailable = ({ name, mime }: Fields): string => {
    request.onProblem(`The attachment ${name ?? mime} of ${request.id} is no longer in the store.`)
    return `[media unavailable: ${name === undefined ? mime : `${name} (${mime})`}]`
  }

  for (const file of list(data.files).filter(isStored)) {
    const inlined = base64(store, text(file.uri))
    file.data = inlined ?? Buffer.from(unavailable(file)).toString('base64')
    file.uri = undefined
    if (inlined === undefined) file.mime = 'text/plain'
  }
  for (const item of [data, ...list(data.content)]) {
    const content = list(fields(fields(item).state).content)
    for (const [index, file] of content.entries()) {
      if (!isStored(file)) continue
      const inlined = base64(store, text(file.uri))
      if (inlined === undefined) content[index] = { type: 'text', text: unavailable(file) }
      else file.uri = `data:${file.mime};base64,${inlined}`
    }
  }
  return [JSON.stringify(data)]
}

/** For a value too large to parse. Quotes inside a JSON string are escaped, so a match is never within one. */
function* inlineInSlices(store: Store, slices: Iterable<Buffer>, type: string): Generator<JsonPiece> {
  let rest: Buffer = Buffer.alloc(0)
  for (const slice of slices) {
    // A reference may lie across two slices.
    const seam = Buffer.concat([rest, slice.subarray(0, REFERENCE_LENGTH)])
    const leftOfSeam = yield* inlineWhole(store, seam, type)
    rest = yield* inlineWhole(store, slice.subarray(REFERENCE_LENGTH - leftOfSeam.length), type)
  }
  yield rest
}

/** Returns the end of `bytes`, not yet written, in which a reference may begin. */
function* inlineWhole(store: Store, bytes: Buffer, type: string): Generator<JsonPiece, Buffer> {
  const limit = bytes.length - REFERENCE_LENGTH
  let written = 0
  for (let at = bytes.indexOf(REFERENCE_START); at >= 0 && at <= limit; at = bytes.indexOf(REFERENCE_START, at + 1)) {
    const hash = bytes.toString('latin1', at + REFERENCE_START.length, at + REFERENCE_LENGTH - 1)
    const inlined = base64(store, `media:${hash}`)
    if (inlined === undefined) continue
    const mime = internals(store).db.value('SELECT mime FROM blob WHERE hash = ?', hash)
    yield bytes.subarray(written, at)
    yield type === 'user' ? `"data":"${inlined}"` : `"uri":${JSON.stringify(`data:${mime};base64,${inlined}`)}`
    written = at + REFERENCE_LENGTH
  }
  const kept = Math.max(written, limit + 1)
  yield bytes.subarray(written, kept)
  return Buffer.from(bytes.subarray(kept))
}
