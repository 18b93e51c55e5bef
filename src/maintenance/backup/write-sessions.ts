// What each thread of a backup does: puts into new packs those lines of sessions that their last version lacks.

import { isOutputLine, outputFinder, outputLine, outputName } from '../../opencode/long-outputs.ts'
import { kinOf } from '../../opencode/rows/kin.ts'
import { lineReader } from '../../opencode/rows/lines.ts'
import { hasSession } from '../../opencode/sessions/lookup.ts'
import type { Store } from '../../opencode/store.ts'
import type { Run } from '../../state/backup/catalogue.ts'
import { describeError, isSqliteFault } from '../../support/errors.ts'
import { addToRuns, byPack, PackReader, PackWriter, type Place, placesIn } from './packs.ts'

export const MODULE = import.meta.url

export interface Batch {
  /** The store's part of the folder. */
  writer: string
  sessions: { id: string; before: Run[] }[]
}

export interface WrittenSession {
  id: string
  kin: string
  /** None if it has been deleted meanwhile. */
  lines: Run[]
  outputs: number
}

export interface WrittenBatch {
  sessions: WrittenSession[]
  packs: string[]
  bytes: number
  /** What was left out, and why. */
  problems: string[]
}

const digest = (line: Buffer): string => process.getBuiltinModule('node:crypto').hash('sha256', line)

/** A line in a damaged pack is not among them, and so is written again. */
function readEarlier(reader: PackReader, runs: Run[]): Record<'places' | 'outputs', Map<string, Place>> {
  const earlier = { places: new Map<string, Place>(), outputs: new Map<string, Place>() }
  for (const place of placesIn(byPack(runs))) {
    const line = reader.line(place)
    if (line) earlier.places.set(digest(line), place)
    if (line && isOutputLine(line)) earlier.outputs.set(outputName(line), place)
  }
  return earlier
}

export function writeSessions(store: Store, { writer, sessions }: Batch, tick: () => void): WrittenBatch {
  const [reader, packs] = [new PackReader(writer), new PackWriter(writer)]
  const [linesOf, outputsIn] = [lineReader(store), outputFinder(store)]
  const problems: string[] = []

  const write = (id: string, before: Run[]): WrittenSession => {
    // An output stays in the session's later versions after OpenCode has pruned its file.
    const { places, outputs } = readEarlier(reader, before)
    const put = (line: Buffer): Place => (places.size > 0 && places.get(digest(line))) || packs.add(line)
    const [lines, names]: [Run[], Set<string>] = [[], new Set()]
    for (const line of linesOf(id)) {
      addToRuns(lines, put(line))
      for (const name of outputsIn(line)) names.add(name)
    }
    for (const name of names) {
      const line = outputLine(name)
      if (line === 'too large') problems.push(`The output ${name} of ${id} is over 100 MB, and was left out.`)
      else if (line) outputs.set(name, put(line))
    }
    for (const place of outputs.values()) addToRuns(lines, place)
    return { id, kin: kinOf(store, id), lines: hasSession(store, id) ? lines : [], outputs: outputs.size }
  }

  const written = sessions.flatMap(({ id, before }) => {
    tick()
    try {
      return store.transaction(() => write(id, before))
    } catch (error) {
      if (!isSqliteFault(error, 'corrupt')) throw error
      problems.push(`${id} could not be read, and was left out: ${describeError(error)}`)
      return []
    }
  })
  packs.finish()
  return { sessions: written, packs: packs.names, bytes: packs.bytes, problems }
}
