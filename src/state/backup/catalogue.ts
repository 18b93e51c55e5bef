// The versions of sessions that a backup folder holds, as its index files list them.

import { basename, join } from 'node:path'
import type { Generation } from '../../model/session.ts'
import { knownGeneration } from '../../opencode/describe.ts'
import { fs } from '../../support/builtins.ts'
import { UserError } from '../../support/errors.ts'
import { fields, list, number, optionalText, parseJson, strings, text } from '../../support/narrow.ts'
import { isFolder } from '../../support/paths.ts'
import { listFolder } from '../../support/private-files.ts'
import { parseMarks, type StampedMarks } from '../marks.ts'
import {
  backupRoot,
  flushStaged,
  indexPath,
  joinLines,
  namesIn,
  packPath,
  publish,
  randomName,
  readWhole,
  removeUnfinished,
  stage,
} from './files.ts'

/** Lines that follow each other in a pack. */
export type Run = [pack: string, first: number, count: number]

/** A session as one backup found it. */
export interface Version {
  id: string
  /** Later than that of the version before it, whatever the clock does. */
  time: number
  /** Shared with its copies on other machines. */
  kin: string
  /** Null says that the session was gone from the store. */
  content: Content | null
}

export interface Content {
  generation: Generation
  parent: string | null
  project: string
  directory: string
  /** The top of its checkout. */
  root: string
  home: string
  updated: number
  /** Its `version` in the store, by which the next backup tells that it is unchanged. */
  checksum: number
  /** OpenCode's count of its writes to the session, or 0. */
  writes: number
  marks: StampedMarks
  /** How many of its lines are long outputs. */
  outputs: number
  lines: Run[]
}

export interface HeldVersion extends Version {
  content: Content
}

export const isHeld = (version: Version | undefined): version is HeldVersion => Boolean(version?.content)
export const packsOf = ({ content }: Version): string[] => content?.lines.map(([pack]) => pack) ?? []

function parseGeneration(value: unknown): Generation {
  const generation = knownGeneration(value)
  if (generation) return generation
  throw new UserError('The backup has sessions of an OpenCode that this release does not know; update to use it.')
}

function parseVersion(line: string): Version {
  const { id, time, kin, content } = fields(parseJson(line))
  const held = fields(content)
  return {
    id: text(id),
    time: number(time),
    kin: text(kin),
    content: content
      ? {
          generation: parseGeneration(held.generation),
          parent: optionalText(held.parent),
          project: text(held.project),
          directory: text(held.directory),
          root: text(held.root),
          home: text(held.home),
          updated: number(held.updated),
          checksum: number(held.checksum),
          writes: number(held.writes),
          marks: parseMarks(held.marks),
          outputs: number(held.outputs),
          lines: list(held.lines)
            .map(list)
            .map(([pack, first, count]) => [basename(text(pack)), number(first), number(count)]),
        }
      : null,
  }
}

const numberOf = (index: string): number => Number.parseInt(index, 10)

/** What one store has written to a backup folder. No other store writes to its part, or refers to it. */
export class Catalogue {
  readonly path: string
  readonly name: string
  /** By session, the oldest first. */
  readonly versions = new Map<string, Version[]>()
  /** Index files that cannot be read. */
  readonly unreadable: string[] = []
  /** Whether an index file is unreadable, or missing from the series. */
  hasGap = false
  /** Files that a rewrite has made obsolete. A copy of the folder may bring them back. */
  #obsolete: { index: string[]; packs: string[] } = { index: [], packs: [] }
  #last = 0

  /** `untilGap` leaves out all that follows a gap, so that what is read was once the whole truth. */
  constructor(path: string, { untilGap = false } = {}) {
    this.path = path
    this.name = basename(path)
    const names = namesIn(path, 'index')
    this.#last = numberOf(names.at(-1) ?? '0')
    const indexes: { name: string; lines?: string[] }[] = []
    let expected = 1
    for (const name of names.toReversed()) {
      const [head, ...lines] = readWhole(indexPath(path, name))?.toString().trimEnd().split('\n') ?? []
      indexes.unshift({ name, lines: head === undefined ? undefined : lines })
      const { whole, dropped } = fields(parseJson(head))
      if (whole !== true) continue
      this.#obsolete = {
        index: names.slice(0, names.indexOf(name)),
        packs: strings(dropped).map((one) => basename(one)),
      }
      expected = numberOf(name)
      break
    }
    for (const { name, lines } of indexes) {
      if (!lines) this.unreadable.push(indexPath(path, name))
      this.hasGap ||= !lines || numberOf(name) > expected
      expected = numberOf(name) + 1
      if (!(this.hasGap && untilGap)) this.#add(lines?.map(parseVersion) ?? [])
    }
  }

  latest(id: string): Version | undefined {
    return this.versions.get(id)?.at(-1)
  }

  all(): Version[] {
    return [...this.versions.values()].flat()
  }

  /** The packs that some version uses. */
  listedPacks(): string[] {
    return [...new Set(this.all().flatMap(packsOf))]
  }

  /** Those of a lost index file, which may be the last copy of something, or of a run that was killed. */
  unlistedPacks(): string[] {
    return [...new Set(namesIn(this.path, 'packs')).difference(new Set(this.listedPacks()))]
  }

  lastWritten(): number {
    return this.all().reduce((last, { time }) => Math.max(last, time), 0)
  }

  /** Publishes versions, with the staged and flushed packs that they bring. Gives the size of the index file. */
  async append(versions: readonly Version[], packs: readonly string[]): Promise<number> {
    const bytes = await this.#write({ whole: false }, versions, packs)
    this.#add(versions)
    return bytes
  }

  /** Makes these all the versions that there are, and removes the packs among the `former` that they do not use. */
  async replace(versions: readonly Version[], packs: readonly string[], former: readonly string[]): Promise<void> {
    const used = new Set(versions.flatMap(packsOf))
    const dropped = [...new Set([...this.#obsolete.packs, ...former]).difference(used)]
    const index = namesIn(this.path, 'index')
    await this.#write({ whole: true, dropped }, versions, packs)
    this.#obsolete = { index, packs: dropped }
    this.versions.clear()
    this.#add(versions)
    this.tidy()
  }

  /** Removes what a rewrite has made obsolete, and what a run that was killed left unfinished. */
  tidy(): void {
    const present = new Set(namesIn(this.path, 'packs'))
    const { index, packs } = this.#obsolete
    for (const name of index) fs.rmSync(indexPath(this.path, name), { force: true })
    for (const name of packs) if (present.has(name)) fs.rmSync(packPath(this.path, name), { force: true })
    removeUnfinished(this.path)
  }

  async #write(head: object, versions: readonly Version[], packs: readonly string[]): Promise<number> {
    const path = indexPath(this.path, `${String(++this.#last).padStart(8, '0')}-${randomName()}`)
    const lines = [head, ...versions].map((line) => Buffer.from(JSON.stringify(line)))
    const bytes = stage(path, joinLines(lines))
    await flushStaged(path)
    await publish(packs.map((name) => packPath(this.path, name)))
    await publish([path])
    return bytes
  }

  /** A version that was mended is listed again, under the same time. */
  #add(versions: readonly Version[]): void {
    for (const version of versions) {
      const known = this.versions.get(version.id) ?? []
      if (known.at(-1)?.time === version.time) known.pop()
      known.push(version)
      this.versions.set(version.id, known)
    }
  }
}

/** The part of each store that has written to the folder. */
export function writerPaths(folder: string): string[] {
  return listFolder(backupRoot(folder))
    .filter((path) => isFolder(join(path, 'index')))
    .sort()
}
