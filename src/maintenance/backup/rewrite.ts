// The one way in which anything leaves a backup folder. No file is changed: new ones are written, then old ones go.

import { type Catalogue, packsOf, type Run, type Version } from '../../state/backup/catalogue.ts'
import { flushStaged, packPath, readLines } from '../../state/backup/files.ts'
import type { Task } from '../../support/task.ts'
import { addToRuns, PackWriter, type Place, placesIn } from './packs.ts'

/** By pack, the lines that these versions use. */
function linesUsed(versions: readonly Version[]): Map<string, Set<number>> {
  const used = new Map<string, Set<number>>()
  for (const [pack, line] of placesIn(versions.flatMap(({ content }) => content?.lines ?? [])))
    used.set(pack, (used.get(pack) ?? new Set<number>()).add(line))
  return used
}

/**
 * Leaves only the `kept` versions, and drops the lines of the others. Lines that no version lists, as those of a lost
 * index file, may be last copies: they stay, in packs of their own. All that stays is as `edit` gives it.
 */
export async function rewrite(
  own: Catalogue,
  kept: readonly Version[],
  task: Task,
  edit = (line: Buffer): Buffer => line,
): Promise<void> {
  const [listed, wanted] = [linesUsed(own.all()), linesUsed(kept)]
  const [packs, unlisted] = [new PackWriter(own.path), new PackWriter(own.path)]
  const moved = new Map<string, Place[]>()
  const all = [...listed.keys(), ...own.unlistedPacks()]
  for (const [done, pack] of all.entries()) {
    task.progress('Rewriting the backup', done, all.length)
    const isListed = (index: number): boolean => listed.get(pack)?.has(index) ?? false
    const isWanted = (index: number): boolean => wanted.get(pack)?.has(index) ?? false
    // A damaged pack stays while a version needs it, since a sound copy of it may turn up.
    const lines = readLines(packPath(own.path, pack)) ?? []
    const edited = lines.map((line, index) => (isWanted(index) || !isListed(index) ? edit(line) : undefined))
    if (edited.every((line, index) => line === lines[index] && isListed(index) === listed.has(pack))) continue
    const places: Place[] = []
    for (const [index, line] of edited.entries())
      if (line) places[index] = (isWanted(index) ? packs : unlisted).add(line)
    moved.set(pack, places)
  }
  packs.finish()
  unlisted.finish()
  const written = [...packs.names, ...unlisted.names]
  await Promise.all(written.map((name) => flushStaged(packPath(own.path, name))))

  const follow = (version: Version): Version => {
    if (!version.content || !packsOf(version).some((pack) => moved.has(pack))) return version
    const lines: Run[] = []
    for (const place of placesIn(version.content.lines)) addToRuns(lines, moved.get(place[0])?.[place[1]] ?? place)
    return { ...version, content: { ...version.content, lines } }
  }
  await own.replace(kept.map(follow), written, [...listed.keys(), ...moved.keys()])
}
