// Versions from a backup folder as a store. All that recover and sync take from a folder passes through `linesOf`.

import { isOutputLine, restoreOutput } from '../../opencode/long-outputs.ts'
import type { Redactions } from '../../opencode/redaction/redactor.ts'
import { parseRowLine } from '../../opencode/rows/lines.ts'
import { ScratchStore } from '../../opencode/rows/scratch.ts'
import type { TableRow } from '../../opencode/rows/transfer.ts'
import type { Store } from '../../opencode/store.ts'
import type { HeldVersion } from '../../state/backup/catalogue.ts'
import { type PackReader, UnreadablePack, UnreadableRow } from './packs.ts'

/** It throws `UnreadablePack`. */
function* linesOf(reader: PackReader, versions: readonly HeldVersion[]): Generator<Buffer> {
  yield* reader.lines(versions.flatMap(({ content }) => content.lines))
}

export function* rowsOf(reader: PackReader, versions: readonly HeldVersion[]): Generator<TableRow> {
  for (const line of linesOf(reader, versions)) if (!isOutputLine(line)) yield rowOf(line)
}

function rowOf(line: Buffer): TableRow {
  try {
    return parseRowLine(line)
  } catch {
    // The parser's own words can quote the row.
    throw new UnreadableRow('one of its rows in the backup is over 512 MB, or is not JSON')
  }
}

/** Puts back the long outputs that are missing here, and gives their number. */
export function restoreOutputs(reader: PackReader, versions: readonly HeldVersion[], redactions: Redactions): number {
  const withOutputs = versions.filter(({ content }) => content.outputs > 0)
  return linesOf(reader, withOutputs)
    .filter(isOutputLine)
    .filter((line) => restoreOutput(line, redactions))
    .reduce((count) => count + 1, 0)
}

/** The versions are of one generation. `name` stands as the store's path, and `change` may give the rows other ids. */
export function loadVersions(
  reader: PackReader,
  versions: readonly HeldVersion[],
  name: string,
  change = (rows: Iterable<TableRow>) => rows,
): Store {
  const scratch = new ScratchStore(versions[0]?.content.generation ?? 'v2', name)
  try {
    scratch.write(change(rowsOf(reader, versions)))
    return scratch.asStore()
  } catch (error) {
    scratch.close()
    throw error
  }
}

export function loadIfReadable(reader: PackReader, version: HeldVersion, name: string): Store | undefined {
  try {
    return loadVersions(reader, [version], name)
  } catch (error) {
    if (error instanceof UnreadablePack) return undefined
    throw error
  }
}
