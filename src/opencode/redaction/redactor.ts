// Applies what has been redacted to rows and files, wherever they come from.

import type { Row } from '../../sqlite/database.ts'
import { text } from '../../support/narrow.ts'
import { type Fingerprint, REDACTED, saltedDigest, TextFinder } from '../../support/secrets/fingerprints.ts'
import { CATALOGUE } from '../catalogue.ts'
import { asBuffer } from '../export/stored-json.ts'
import type { TableRow } from '../rows/transfer.ts'
import { BLANK_IMAGE, type Edit, editFile, editStored, isStructure, outputFileName } from './edit-data.ts'

/** All that is needed to find what was redacted, and nothing from which to read it. */
export interface Redaction {
  salt: string
  texts: Fingerprint[]
  /** Digests of the names of calls, attachments and output files that go whole. */
  names: string[]
  /** The only owners that it applies to: sessions, and their blobs and files. Null for all. */
  scope: string[] | null
}

/** A session's id, a blob's name, or else the table's. */
export function ownerOf({ table, row }: TableRow): string {
  return table === 'blob' ? `media:${row.hash}` : text(row[CATALOGUE[table]?.session ?? 'session_id']) || table
}

export const holdsText = (column: string): boolean => !isStructure(column) && column !== 'model'

/** An attachment's content is encoded, so that no text shows in the row's own bytes. */
const HAS_ATTACHMENT = 'mime'

/** The redactions that apply to one owner. */
export class Redactor implements Edit {
  readonly finder: TextFinder
  readonly drops: ((name: string) => boolean) | undefined
  readonly isIdle: boolean

  constructor(redactions: readonly Redaction[]) {
    this.finder = new TextFinder(redactions)
    this.isIdle = redactions.length === 0
    const named = redactions.filter(({ names }) => names.length > 0)
    if (named.length > 0)
      this.drops = (name) => named.some(({ salt, names }) => names.includes(saltedDigest(salt, name)))
  }

  text(value: string): string {
    return this.finder.redactText(value)
  }

  holds(bytes: Buffer): boolean {
    return this.finder.find(bytes).length > 0
  }

  dropsFile(bytes: Buffer): boolean {
    return this.holds(bytes)
  }

  /** A quick look at a stored value, or at a whole row written as JSON. */
  mayChange(bytes: Buffer): boolean {
    return !this.isIdle && (this.drops !== undefined || bytes.includes(HAS_ATTACHMENT) || this.holds(bytes))
  }

  stored(value: string): string {
    return this.mayChange(Buffer.from(value)) ? editStored(value, this) : value
  }

  /** The content of one of the host's output files. */
  output(path: string, bytes: Buffer): Buffer {
    return this.drops?.(outputFileName(path)) ? Buffer.from(REDACTED) : this.finder.redact(bytes)
  }

  /** The columns of a row that must change, with their new values. A blob keeps its hash, by which messages name it. */
  changes({ table, row }: TableRow): Row {
    const changes: Row = {}
    for (const [column, value] of Object.entries(row)) {
      if (!holdsText(column)) continue
      if (typeof value === 'string') changes[column] = this.stored(value)
      else if (value instanceof Uint8Array) {
        const [bytes, isBlob] = [asBuffer(value), table === 'blob']
        const edited = isBlob ? editFile(bytes, this) : this.finder.redact(bytes)
        if (edited === bytes) continue
        const { mime, side } = BLANK_IMAGE
        const shape = edited === BLANK_IMAGE.bytes && { mime, width: side, height: side }
        Object.assign(changes, { [column]: edited }, isBlob && { bytes: edited.length, ...shape })
      }
    }
    return Object.fromEntries(Object.entries(changes).filter(([name, value]) => name in row && value !== row[name]))
  }
}

export class Redactions {
  readonly all: readonly Redaction[]
  readonly #scopes: (Set<string> | null)[]
  readonly #redactors = new Map<string, Redactor>()

  constructor(all: readonly Redaction[]) {
    this.all = all
    this.#scopes = all.map(({ scope }) => scope && new Set(scope))
  }

  /** Without an owner, all of them apply. */
  for(owner?: string): Redactor {
    const applies = this.#scopes.map((scope) => owner === undefined || !scope || scope.has(owner))
    const key = applies.join()
    const redactor = this.#redactors.get(key) ?? new Redactor(this.all.filter((_, index) => applies[index]))
    this.#redactors.set(key, redactor)
    return redactor
  }

  changes(given: TableRow): Row {
    const redactor = this.for(ownerOf(given))
    return redactor.isIdle ? {} : redactor.changes(given)
  }

  /** The very same row where nothing changes. */
  row(given: TableRow): TableRow {
    const changes = this.changes(given)
    return Object.keys(changes).length === 0 ? given : { table: given.table, row: { ...given.row, ...changes } }
  }

  *rows(rows: Iterable<TableRow>): Generator<TableRow> {
    for (const row of rows) yield this.row(row)
  }
}
