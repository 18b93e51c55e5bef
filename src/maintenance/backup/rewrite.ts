// The one way in which anything leaves a backup folder. No file is changed: new ones are written, then old ones go.

import { type Catalogue, packsOf, type Run, type Version } from '../../state/backup/catalogue.ts'
import { flushStaged, packPath, readLines } from '../../state/backup/files.ts'
import type { Task } from '../../support/task.ts'
import { addToRuns, PackWriter, type Place, placesIn } from './packs.ts'

/**
 * Leaves only the `kept` versions, and of their packs only their lines, each as `edit` gives it. Packs that no version
 * lists stay, and are edited too.
 */
export async function rewrite(
  own: Catalogue,
  kept: readonly Version[],
  task: Task,
  edit = (line: Buffer): Buffer => line,
): Promise<void> {
  const used = new Map<string, Set<number>>()
  for (const [pack, line] of placesIn(kept.flatMap(({ content }) => content?.lines ?? [])))
    used.set(pack, (used.get(pack) ?? new Set<number>()).add(line))

  const packs = new PackWriter(own.path)
  const moved = new Map<string, Place[]>()
  for (const [done, [pack, wanted]] of [...used].entries()) {
    task.progress('Rewriting the backup', done, used.size)
    // A damaged pack stays, since a sound copy of it may turn up.
    const lines = readLines(packPath(own.path, pack)) ?? []
    const edited = lines.map((line, index) => (wanted.has(index) ? edit(line) : undefined))
    if (edited.every((line, index) => line === lines[index])) continue
    const places: Place[] = []
    for (const [index, line] of edited.entries()) if (line) places[index] = packs.add(line)
    moved.set(pack, places)
  }
  packs.finish()
  const former = own.listedPacks()
  for (const pack of own.unlistedPacks()) {
    const lines = readLines(packPath(own.path, pack)) ?? []
    const edited = lines.map((line) => edit(line))
    if (edited.every((line, index) => line === lines[index])) continue
    for (const line of edited) packs.add(line)
    former.push(pack)
  }
  packs.finish()
  await Promise.all(packs.names.map((name) => flushStaged(packPath(own.path, name))))

  const follow = (version: Version): Version => {
    if (!version.content || !packsOf(version).some((pack) => moved.has(pack))) return version
    const lines: Run[] = []
    for (const place of placesIn(version.content.lines)) addToRuns(lines, moved.get(place[0])?.[place[1]] ?? place)
    return { ...version, content: { ...version.content, lines } }
  }
  await own.replace(kept.map(follow), packs.names, former)
}
