// Packs hold the lines of many sessions, which compress better together. A version names its own by their place.

import type { Run } from '../../state/backup/catalogue.ts'
import {
  isDamagedFile,
  joinLines,
  NEWLINE,
  PACK_BYTES,
  packPath,
  randomName,
  readLines,
  stage,
} from '../../state/backup/files.ts'
import { UserError } from '../../support/errors.ts'
import { withTilde } from '../../support/paths.ts'

export type Place = [pack: string, line: number]

export function addToRuns(runs: Run[], [pack, line]: Place): void {
  const last = runs.at(-1)
  if (last?.[0] === pack && last[1] + last[2] === line) last[2]++
  else runs.push([pack, line, 1])
}

export function* placesIn(runs: readonly Run[]): Generator<Place> {
  for (const [pack, first, count] of runs) for (let line = first; line < first + count; line++) yield [pack, line]
}

export class PackWriter {
  /** The packs that are staged. */
  readonly names: string[] = []
  bytes = 0
  readonly #writer: string
  /** For one pack after another. One that is nearly full can still take the largest row that shares a pack. */
  readonly #room = Buffer.allocUnsafeSlow(2 * PACK_BYTES)
  #open = { name: randomName(), lines: 0, bytes: 0 }

  constructor(writer: string) {
    this.#writer = writer
  }

  add(line: Buffer): Place {
    // A giant row gets a pack to itself, so that reading its neighbours stays quick.
    if (line.length > PACK_BYTES) return [this.#stage(randomName(), joinLines([line])), 0]
    const open = this.#open
    open.bytes += line.copy(this.#room, open.bytes)
    open.bytes += NEWLINE.copy(this.#room, open.bytes)
    const place: Place = [open.name, open.lines++]
    if (open.bytes >= PACK_BYTES) this.finish()
    return place
  }

  finish(): void {
    if (this.#open.lines === 0) return
    this.#stage(this.#open.name, this.#room.subarray(0, this.#open.bytes))
    this.#open = { name: randomName(), lines: 0, bytes: 0 }
  }

  #stage(name: string, content: Buffer): string {
    this.bytes += stage(packPath(this.#writer, name), content)
    this.names.push(name)
    return name
  }
}

export class UnreadablePack extends UserError {}

/** It is missing or cut short, so it may still be on its way. */
export class AwaitedPack extends UnreadablePack {}

/** Its pack is sound, so no other copy of that helps. */
export class UnreadableRow extends UnreadablePack {}

const PACKS_IN_MEMORY = 4

export class PackReader {
  readonly #writer: string
  readonly #recent = new Map<string, Buffer[] | undefined>()

  constructor(writer: string) {
    this.#writer = writer
  }

  /** Undefined if its pack cannot be read. */
  line([pack, line]: Place): Buffer | undefined {
    if (!this.#recent.has(pack)) {
      const [oldest = ''] = this.#recent.keys()
      if (this.#recent.size >= PACKS_IN_MEMORY) this.#recent.delete(oldest)
      const lines = readLines(packPath(this.#writer, pack))
      // A giant row has no neighbours to keep its pack for.
      if ((lines?.[0]?.length ?? 0) > PACK_BYTES) return lines?.[line]
      this.#recent.set(pack, lines)
    }
    return this.#recent.get(pack)?.[line]
  }

  /** Pack by pack, since a long session has lines in many. It throws `UnreadablePack`. */
  *lines(runs: readonly Run[]): Generator<Buffer> {
    for (const place of placesIn(byPack(runs))) {
      const line = this.line(place)
      if (!line) throw this.#failureOf(place[0])
      yield line
    }
  }

  #failureOf(pack: string): UnreadablePack {
    const path = packPath(this.#writer, pack)
    return isDamagedFile(path)
      ? new UnreadablePack(`${withTilde(path)} is damaged`)
      : new AwaitedPack(`${withTilde(path)} is damaged or has not fully arrived`)
  }
}

export const byPack = (runs: readonly Run[]): Run[] => [...Map.groupBy(runs, ([pack]) => pack).values()].flat()
