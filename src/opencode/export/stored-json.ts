// JSON columns are copied into an export as they are: parsing them would take most of the time and memory.

import type { Database, Row } from '../../sqlite/database.ts'
import { UserError } from '../../support/errors.ts'
import { type Fields, fields, number, parseJson } from '../../support/narrow.ts'

export type JsonPiece = string | Buffer
export type JsonPieces = Iterable<JsonPiece>

/** A larger value is never held whole outside SQLite. */
export const LARGE_BYTES = 32 * 1024 * 1024

/** Enough to hold any indentation before an object's first member. */
const OPENING_BYTES = 256

/** SQLite loads the whole value for each slice, so their number is fixed and their size grows. */
const SLICE_COUNT = 10

/** For a SELECT: `expression` where the column is valid JSON and not large, else NULL. */
export function ifParsable(column: string, expression: string): string {
  return `CASE WHEN octet_length(${column}) > ${LARGE_BYTES} THEN NULL WHEN json_valid(${column}) THEN ${expression} END`
}

/** For a SELECT: what `StoredJson` is made from. */
export function jsonColumns(column: string): string {
  return `rowid AS json_rowid, octet_length(${column}) AS json_size, ${ifParsable(column, `CAST(${column} AS BLOB)`)} AS json`
}

export const asBuffer = ({ buffer, byteOffset, length }: Uint8Array): Buffer => Buffer.from(buffer, byteOffset, length)

/** One JSON value in one row. */
export class StoredJson {
  readonly size: number
  /** Null where it is large or broken. Decoding it only to encode it again would take a quarter of the time. */
  readonly content: Buffer | null
  readonly #origin: { db: Database; table: string; column: string; rowid: number }

  constructor(db: Database, table: string, column: string, row: Row) {
    this.size = number(row.json_size)
    this.content = row.json instanceof Uint8Array ? asBuffer(row.json) : null
    this.#origin = { db, table, column, rowid: number(row.json_rowid) }
  }

  /** Checking all of a large value would double the memory that it takes, so it is judged by its ends. */
  get readable(): boolean {
    if (this.size <= LARGE_BYTES) return this.content !== null
    const ends =
      this.#slice(0, 1).toString() +
      this.#slice(this.size - 64, 64)
        .toString()
        .trimEnd()
        .slice(-1)
    return ends === '{}' || ends === '[]'
  }

  /** Whether it is an object that has members. */
  get isRecord(): boolean {
    if (this.content === null) return this.readable
    return /^\s*\{\s*"/.test(this.content.toString('latin1', 0, OPENING_BYTES))
  }

  /** Empty where it is large or broken. */
  parsed(): Fields {
    return fields(parseJson(this.content?.toString()))
  }

  /** What a broken value holds, so that an export can carry it along as text. */
  salvage(): string | undefined {
    return this.size > 0 && this.size <= LARGE_BYTES ? this.#slice(0, this.size).toString() : undefined
  }

  pieces(): JsonPieces {
    return this.content === null ? this.slices() : [this.content]
  }

  *slices(): Generator<Buffer> {
    const length = Math.ceil(this.size / SLICE_COUNT)
    for (let offset = 0; offset < this.size; offset += length) yield this.#slice(offset, length)
  }

  #slice(offset: number, length: number): Buffer {
    const { db, table, column, rowid } = this.#origin
    const sql = `SELECT substr(CAST(${column} AS BLOB), ?, ?) FROM ${table} WHERE rowid = ? AND octet_length(${column}) = ?`
    const slice = db.value(sql, offset + 1, length, rowid, this.size)
    if (slice instanceof Uint8Array) return asBuffer(slice)
    throw new UserError('The session changed while it was being exported; wait until it is idle and try again.')
  }
}

/** An object's JSON with its closing brace left off, so that members can follow. */
export function* leftOpen(pieces: JsonPieces): Generator<JsonPiece> {
  let last: JsonPiece = ''
  for (const piece of pieces) {
    if (last.length > 0) yield last
    last = piece
  }
  yield withoutClosingBrace(last)
}

const CLOSING_BRACE = 0x7d

function withoutClosingBrace(piece: JsonPiece): JsonPiece {
  return typeof piece === 'string'
    ? piece.slice(0, piece.lastIndexOf('}'))
    : piece.subarray(0, piece.lastIndexOf(CLOSING_BRACE))
}

/** A stored object with further members. They come last, so they win over any of the same name. */
export function extended(pieces: JsonPieces, members: Fields): JsonPieces {
  const ending = `,${JSON.stringify(members).slice(1)}`
  // Nearly every value is one piece, for which generators would cost more than the copying does.
  if (Array.isArray(pieces) && pieces.length === 1) return [withoutClosingBrace(pieces[0]), ending]
  return followedBy(leftOpen(pieces), ending)
}

function* followedBy(pieces: JsonPieces, ending: JsonPiece): Generator<JsonPiece> {
  yield* pieces
  yield ending
}

export function* jsonArray(items: Iterable<JsonPieces>): Generator<JsonPiece> {
  let separator = '\n'
  yield '['
  for (const item of items) {
    yield separator
    yield* item
    separator = ',\n'
  }
  yield ']'
}
