// Finds a text again without keeping it, however often it has been escaped. docs/formats.md describes the stored form.

/** What stands where a text was redacted. */
export const REDACTED = '[redacted]'

/** The number of a text's first bytes that make its hint, and so the least that can be found. */
export const SHORTEST_TEXT = 6
/** A longer text is taken in pieces, which bounds the work at each place where it might start. */
const PIECE_BYTES = 4096

export interface Fingerprint {
  /** Sixteen bits, which tell the few places where a digest is worth taking. */
  hint: number
  length: number
  digest: string
}

export type Span = [start: number, end: number]

export function saltedDigest(salt: string, content: string | Uint8Array): string {
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256')
  return hash.update(salt).update(content).digest('hex').slice(0, 32)
}

const BACKSLASH = 0x5c
const LETTER_U = 0x75
/** A control character reads as the letter that escapes it. */
const READS_AS = Uint8Array.from({ length: 256 }, (_, byte) => 'btn\vfr'.charCodeAt(byte - 8) || byte)
const UNICODE_ESCAPE = /^u(d[89ab][\da-f]{2})\\+u(d[c-f][\da-f]{2})|^u([\da-f]{4})/i

/**
 * The same bytes for a text at any depth of JSON escaping: no backslashes, and `\u` escapes decoded.
 * `ends` receives, for each of them, where its spelling ends in `bytes`.
 */
function unescaped(bytes: Buffer, into: Buffer, ends?: Uint32Array): Buffer {
  let length = 0
  for (let at = 0; at < bytes.length; ) {
    const byte = bytes[at++] ?? 0
    if (byte !== BACKSLASH) {
      if (ends) ends[length] = at
      into[length++] = READS_AS[byte] ?? 0
    } else if (bytes[at] === LETTER_U) {
      const [spelling = '', ...units] = UNICODE_ESCAPE.exec(bytes.toString('latin1', at, at + 40)) ?? []
      at += spelling.length
      const codes = units.filter(Boolean).map((unit) => Number.parseInt(unit, 16))
      for (const decoded of Buffer.from(String.fromCharCode(...codes))) {
        if (decoded === BACKSLASH) continue
        if (ends) ends[length] = at
        into[length++] = READS_AS[decoded] ?? 0
      }
    }
  }
  return into.subarray(0, length)
}

/** What all spellings of a text have in common. */
export function canonical(text: string): Buffer {
  const bytes = Buffer.from(text)
  return unescaped(bytes, Buffer.allocUnsafe(bytes.length))
}

/** After six more bytes, a byte has been shifted out. */
const rolled = (state: number, byte: number): number => ((state << 6) + Math.imul(byte + 1, 0x9e3779b1)) | 0

/** None for a text that is too short. */
export function fingerprintsOf(text: string, salt: string): Fingerprint[] {
  const bytes = canonical(text)
  if (bytes.length < SHORTEST_TEXT) return []
  const count = Math.max(1, Math.floor(bytes.length / PIECE_BYTES))
  return Array.from({ length: count }, (_, index) => {
    const piece = bytes.subarray(index * PIECE_BYTES, index === count - 1 ? undefined : (index + 1) * PIECE_BYTES)
    const hint = piece.subarray(0, SHORTEST_TEXT).reduce(rolled, 0) >>> 16
    return { hint, length: piece.length, digest: saltedDigest(salt, piece) }
  })
}

/** The digests that share a hint, a length and a salt, so that one digest of a place tests them all. */
interface Candidates {
  length: number
  salt: string
  digests: Set<string>
}

export class TextFinder {
  readonly #isHint = new Uint8Array(2 ** 16)
  readonly #candidates = new Map<number, Candidates[]>()
  #scratch = Buffer.alloc(0)

  constructor(sets: readonly { salt: string; texts: readonly Fingerprint[] }[]) {
    for (const { salt, texts } of sets) {
      for (const { hint, length, digest } of texts) {
        const alike = this.#candidates.get(hint) ?? []
        const known = alike.find((one) => one.length === length && one.salt === salt)
        if (known) known.digests.add(digest)
        else alike.push({ length, salt, digests: new Set([digest]) })
        this.#candidates.set(hint, alike)
        this.#isHint[hint] = 1
      }
    }
  }

  /** In order, and never touching. None splits an escape. */
  find(bytes: Buffer): Span[] {
    if (this.#candidates.size === 0) return []
    if (this.#scratch.length < bytes.length) this.#scratch = Buffer.allocUnsafe(bytes.length)
    const spans = this.#findIn(unescaped(bytes, this.#scratch))
    if (spans.length === 0) return spans
    const ends = new Uint32Array(bytes.length)
    unescaped(bytes, this.#scratch, ends)
    return spans.map(([start, end]) => [ends[start - 1] ?? 0, ends[end - 1] ?? 0])
  }

  /** The very same bytes where none of the texts is in them. */
  redact(bytes: Buffer, mark = REDACTED): Buffer {
    const spans = this.find(bytes)
    if (spans.length === 0) return bytes
    const kept = [...spans, [bytes.length]].map(([start], index) => bytes.subarray(spans[index - 1]?.[1], start))
    return Buffer.concat(kept.flatMap((piece, index) => (index === 0 ? piece : [Buffer.from(mark), piece])))
  }

  redactText(text: string, mark = REDACTED): string {
    if (this.#candidates.size === 0) return text
    const bytes = Buffer.from(text)
    const redacted = this.redact(bytes, mark)
    return redacted === bytes ? text : redacted.toString()
  }

  #findIn(plain: Buffer): Span[] {
    const isHint = this.#isHint
    const spans: Span[] = []
    for (let at = 0, state = 0; at < plain.length; at++) {
      state = rolled(state, plain[at] ?? 0)
      if (isHint[state >>> 16] === 0) continue
      const start = at + 1 - SHORTEST_TEXT
      for (const { length, salt, digests } of this.#candidates.get(state >>> 16) ?? []) {
        const end = start + length
        if (start < 0 || end > plain.length || !digests.has(saltedDigest(salt, plain.subarray(start, end)))) continue
        const last = spans.at(-1)
        if (last && start <= last[1]) last[1] = Math.max(last[1], end)
        else spans.push([start, end])
      }
    }
    return spans
  }
}
