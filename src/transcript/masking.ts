// Saving sessions to send them to someone: without their secrets, and without the name of the home folder.

import { resolve } from 'node:path'
import type { JsonPiece, JsonPieces } from '../opencode/export/stored-json.ts'
import { MESSAGE_LIMIT } from '../opencode/messages/parse.ts'
import { type Edit, editStored } from '../opencode/redaction/edit-data.ts'
import type { Store } from '../opencode/store.ts'
import { finderOf, scanSecrets } from '../secrets/list.ts'
import { UserError } from '../support/errors.ts'
import { homeDir } from '../support/paths.ts'
import type { TextFinder } from '../support/secrets/fingerprints.ts'
import { MASK, maskSecrets, wholeSecret } from '../support/secrets.ts'
import type { Task } from '../support/task.ts'

export class Mask implements Edit {
  readonly #known: TextFinder
  /** Also after an escaped line break, and in a `file://` link, but not as the middle of another path. */
  readonly #home = new RegExp(
    `(?<![\\w.~-](?<!\\\\[nrt]|\\[[\\d;]*m))${resolve(homeDir()).replace(/[^\w/]/g, '\\$&')}(?![\\w-]|\\.\\w)`,
    'g',
  )

  private constructor(known: TextFinder) {
    this.#known = known
  }

  /** It reads the sessions first, so that a secret which gives itself away once is masked everywhere. */
  static async of(store: Store, sessions: string[], task: Task): Promise<Mask> {
    const { known } = await scanSecrets(store, { sessions, savedOnly: true }, task)
    return new Mask(finderOf(known.filter(({ listed }) => listed.confidence !== 'unlikely')))
  }

  readonly text = (value: string, name = ''): string =>
    wholeSecret(value, name) ? MASK : this.withoutHome(this.#known.redactText(maskSecrets(value), MASK))

  withoutHome(text: string): string {
    return resolve(homeDir()) === '/' ? text : text.replace(this.#home, '~')
  }

  /** An export, which stays one that OpenCode imports. Each message is masked by itself. */
  *document(pieces: JsonPieces): Generator<JsonPiece> {
    for (const { json, isRecord } of recordsIn(pieces)) yield isRecord ? this.withoutHome(editStored(json, this)) : json
  }
}

const [QUOTE, BACKSLASH, OPEN, CLOSE] = Buffer.from('"\\{}')

/** Cuts a JSON object into the outermost objects inside it, and what stands between them. */
function* recordsIn(pieces: JsonPieces): Generator<{ json: string; isRecord: boolean }> {
  const held: Buffer[] = []
  let [heldBytes, depth, inString, isEscaped] = [0, 0, false, false]
  const take = (last: Buffer): string => {
    heldBytes = 0
    return Buffer.concat([...held.splice(0), last]).toString()
  }
  for (const piece of pieces) {
    const bytes = typeof piece === 'string' ? Buffer.from(piece) : piece
    if (heldBytes + bytes.length > MESSAGE_LIMIT)
      throw new UserError(
        'A message or a diff of that session is over the 100 MB limit for masking; save its transcript instead.',
      )
    let from = 0
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at]
      if (isEscaped) isEscaped = false
      else if (byte === BACKSLASH) isEscaped = true
      else if (byte === QUOTE) inString = !inString
      else if (!inString && (byte === OPEN ? ++depth === 2 : byte === CLOSE && depth-- === 2)) {
        const cut = byte === OPEN ? at : at + 1
        yield { json: take(bytes.subarray(from, cut)), isRecord: byte === CLOSE }
        from = cut
      }
    }
    held.push(bytes.subarray(from))
    heldBytes += bytes.length - from
  }
  yield { json: take(Buffer.alloc(0)), isRecord: false }
}
