// Packs hold the lines of many sessions, which compress better together. A version names its own by their place.

import type { Run } from '../../state/backup/catalogue.ts'
import { PACK_BYTES, packPath, randomName, readLines, stageLines } from '../../state/backup/files.ts'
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
  #open = { name: randomName(), lines: [] as Buffer[], bytes: 0 }

  constructor(writer: string) {
    this.#writer = writer
  }

  add(line: Buffer): Place {
    // A giant row gets a pack to itself, so that reading its neighbours stays quick.
    if (line.length > PACK_BYTES) this.finish()
    const place: Place = [this.#open.name, this.#open.lines.push(line) - 1]
    this.#open.bytes += line.length
    if (this.#open.bytes >= PACK_BYTES) this.finish()
    return place
  }

  finish(): void {
    const { name, lines } = this.#open
    if (lines.length === 0) return
    this.bytes += stageLines(packPath(this.#writer, name), lines)
    this.names.push(name)
    this.#open = { name: randomName(), lines: [], bytes: 0 }
  }
}

export class UnreadablePack extends UserError {}

/** Its pack is sound, so waiting does not help. */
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
      this.#recent.set(pack, readLines(packPath(this.#writer, pack)))
    }
    return this.#recent.get(pack)?.[line]
  }

  /** Pack by pack, since a long session has lines in many. It throws `UnreadablePack`. */
  *lines(runs: readonly Run[]): Generator<Buffer> {
    for (const place of placesIn(byPack(runs))) {
      const line = this.line(place)
      if (!line)
        throw new UnreadablePack(`${withTilde(packPath(this.#writer, place[0]))} is damaged or has not fully arrived`)
      yield line
    }
  }
}

export const byPack = (runs: readonly Run[]): Run[] => [...Map.groupBy(runs, ([pack]) => pack).values()].flat()
