import { basename, dirname, extname, join } from 'node:path'
import { digest, FileRecord, sizeAndTime } from '../state/written-files.ts'
import { fs } from '../support/builtins.ts'
import { text } from '../support/narrow.ts'
import { isFolder } from '../support/paths.ts'
import { makePrivateDir } from '../support/private-files.ts'
import { Staging } from './staging.ts'

export interface Wanted {
  folder: string
  /** A valid file name, without the extension. */
  name: string
  extension: string
  /** What the file is of. Only a file with the same owner is ever replaced. */
  owner: string
  /** What the owner was called before its store moved. */
  formerOwners?: string[]
  /** Added to the name, this gives a folder that belongs with the file, such as `-images`. */
  companion?: string
  /** Where given, the owner's earlier file is used whatever its name: under that name if this allows it, else renamed. */
  mayKeep?(name: string): boolean
}

export interface OutputFile {
  wanted: Wanted
  path: string
  /** The `version` that the file now there was published with. */
  version: string | null
  /** The companion folders of the owner's other files, which were merged into this one. */
  formerCompanions: string[]
}

type Naming = Omit<Wanted, 'owner'>

const withoutNumber = (stem: string): string => stem.replace(/ \(\d+\)$/, '')

const isNamed = (stem: string, name: string): boolean => stem === name || withoutNumber(stem) === name

const companionOf = (path: string, { extension, companion }: Naming): string =>
  path.slice(0, -extension.length) + companion

const pathsIn = (folder: string): string[] =>
  isFolder(folder) ? fs.readdirSync(folder).map((name) => join(folder, name)) : []

/** Puts whole files among the user's own, replacing only those that we wrote and that are unchanged since. */
export class OwnFiles {
  readonly folder: string
  readonly staging: Staging
  readonly #record: FileRecord
  readonly #listings = new Map<string, Map<string, string>>()
  readonly #nextSuffix = new Map<string, number>()
  readonly #chosen = new Set<string>()

  constructor(folder: string) {
    this.folder = fs.realpathSync(makePrivateDir(folder))
    this.staging = new Staging(this.folder)
    try {
      this.#record = new FileRecord()
    } catch (error) {
      this.staging.discard()
      throw error
    }
  }

  /** Where the owner has several files, as overlapping runs of earlier releases left, they become one. */
  choose(wanted: Wanted): OutputFile {
    for (const former of wanted.formerOwners ?? []) this.#record.renameOwner(former, wanted.owner)
    const { owner, name, extension, mayKeep } = wanted
    const isAsWanted = (path: string): boolean => isNamed(basename(path, extension), name)
    const earlier = this.#record
      .pathDigests(owner)
      .flatMap((pathDigest) => this.#listing(wanted.folder).get(pathDigest) ?? [])
      .filter((path) => (mayKeep || isAsWanted(path)) && this.#record.find(owner, path))
      .sort((a, b) => a.length - b.length || (a < b ? -1 : 1))
    const path =
      earlier.find(isAsWanted) ??
      earlier.find((other) => mayKeep?.(basename(other, extension))) ??
      this.#freePath(wanted, owner)

    this.#chosen.add(path)
    const others = earlier.filter((other) => other !== path)
    for (const other of others) this.#mergeWithCompanion(other, path, wanted)
    const formerCompanions = wanted.companion ? others.map((other) => companionOf(other, wanted)) : []
    return { wanted, path, version: this.#record.find(owner, path)?.version ?? null, formerCompanions }
  }

  /** Gives each of our files of this kind that `choose` has not placed the name that `rename` makes of its own. */
  renameAll(kind: Pick<Wanted, 'extension' | 'companion'>, rename: (name: string) => string): void {
    for (const path of pathsIn(this.folder).filter(
      (path) => path.endsWith(kind.extension) && !this.#chosen.has(path),
    )) {
      const stem = basename(path, kind.extension)
      const naming = { ...kind, folder: this.folder, name: rename(stem) }
      if (isNamed(stem, naming.name) || this.#record.ownerAt(path) === null) continue
      this.#mergeWithCompanion(path, this.#freePath(naming), naming)
    }
  }

  /** Moves staged files into their places, in order, and returns where each went. */
  publish(files: { staged: string; place: OutputFile; version?: string }[]): string[] {
    return this.#record.locked(() =>
      files.map(({ staged, place: { wanted, path: chosen }, version }) => {
        const taken = sizeAndTime(chosen) !== null && !this.#record.find(wanted.owner, chosen)
        const path = taken ? this.#freePath(wanted, wanted.owner) : chosen
        makePrivateDir(dirname(path))
        fs.renameSync(staged, path)
        this.#record.add(wanted.owner, path, version ?? null)
        return path
      }),
    )
  }

  close(): void {
    this.staging.discard()
    this.#record.close()
  }

  /** `to` is free, or a file of the same owner. Of two, the one written later stays. */
  #merge(from: string, to: string): void {
    const written = (path: string): number => fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? -Infinity
    if (written(from) > written(to)) this.#record.move(from, to)
    else this.#record.remove(from)
  }

  /** Whatever else the companion folder holds is the user's, and stays where it is. */
  #mergeWithCompanion(from: string, to: string, naming: Naming): void {
    if (naming.companion) {
      const [source, folder] = [companionOf(from, naming), companionOf(to, naming)]
      for (const file of pathsIn(source)) {
        const owner = this.#record.ownerAt(file)
        if (owner === null) continue
        const twin = join(makePrivateDir(folder), basename(file))
        const extension = extname(file)
        const isTaken = sizeAndTime(twin) !== null && this.#record.ownerAt(twin) !== owner
        const name = withoutNumber(basename(file, extension))
        this.#merge(file, isTaken ? this.#freePath({ folder, name, extension }) : twin)
      }
      removeIfEmpty(source)
    }
    this.#merge(from, to)
  }

  #listing(folder: string): Map<string, string> {
    let listing = this.#listings.get(folder)
    if (!listing) {
      listing = new Map(pathsIn(folder).map((path) => [digest(path), path]))
      this.#listings.set(folder, listing)
    }
    return listing
  }

  #freePath(wanted: Naming, owner?: string): string {
    const base = join(wanted.folder, wanted.name)
    for (let suffix = this.#nextSuffix.get(base) ?? 1; ; suffix++) {
      const stem = suffix === 1 ? base : `${base} (${suffix})`
      const path = stem + wanted.extension
      if (sizeAndTime(path) !== null) continue
      const companionInUse = wanted.companion !== undefined && sizeAndTime(stem + wanted.companion) !== null
      if (companionInUse && !(owner && this.#record.pathDigests(owner).includes(digest(path)))) continue
      this.#nextSuffix.set(base, suffix + 1)
      return path
    }
  }
}

export function companionFolder({ path, wanted }: OutputFile): string {
  return companionOf(path, wanted)
}

export function removeIfEmpty(folder: string): void {
  if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() && pathsIn(folder).length === 0)
    fs.rmdirSync(folder)
}

/** Saves one small file, and returns its path. */
export function saveOwnFile(wanted: Wanted, content: string | Uint8Array): string {
  const files = new OwnFiles(wanted.folder)
  try {
    const place = files.choose({ ...wanted, folder: files.folder })
    return text(files.publish([{ staged: files.staging.write(content), place }])[0])
  } finally {
    files.close()
  }
}
