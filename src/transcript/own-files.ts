import { basename, dirname, join } from 'node:path'
import { fs } from '../support/builtins.ts'
import { text } from '../support/narrow.ts'
import { makePrivateDir } from '../support/private-files.ts'
import { digest, FileRecord, stampOf } from './file-record.ts'
import { Staging } from './staging.ts'

export interface Wanted {
  folder: string
  /** A valid file name, without the extension. */
  name: string
  extension: string
  /** What the file is of. Only a file with the same owner is ever replaced. */
  owner: string
  /** Added to the name, this gives a folder that belongs with the file, such as `-images`. */
  companion?: string
  /** Goes on using the owner's earlier file even if that has another name. */
  anyName?: boolean
}

export interface Place {
  wanted: Wanted
  path: string
  /** The `version` that the file now there was published with. */
  version: string | null
}

/** Puts whole files among the user's own, replacing only those that we wrote and that are unchanged since. */
export class OwnFiles {
  readonly folder: string
  readonly staging: Staging
  readonly #record: FileRecord
  readonly #listings = new Map<string, Map<string, string>>()
  readonly #nextSuffix = new Map<string, number>()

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

  choose(wanted: Wanted): Place {
    return this.#earlierFile(wanted) ?? { wanted, path: this.#freePath(wanted), version: null }
  }

  /** Moves staged files into their places, in order, and returns where each went. */
  publish(files: { staged: string; place: Place; version?: string }[]): string[] {
    return this.#record.locked(() =>
      files.map(({ staged, place: { wanted, path: chosen }, version }) => {
        const taken = stampOf(chosen) !== null && !this.#record.find(wanted.owner, chosen)
        const path = taken ? this.#freePath(wanted) : chosen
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

  #earlierFile(wanted: Wanted): Place | undefined {
    for (const pathDigest of this.#record.pathDigests(wanted.owner)) {
      const path = this.#listing(wanted.folder).get(pathDigest)
      if (!path) continue
      const stem = basename(path, wanted.extension)
      const named = wanted.anyName || stem === wanted.name || stem.replace(/ \(\d+\)$/, '') === wanted.name
      const entry = named && this.#record.find(wanted.owner, path)
      if (entry) return { wanted, path, version: entry.version }
    }
    return undefined
  }

  #listing(folder: string): Map<string, string> {
    let listing = this.#listings.get(folder)
    if (!listing) {
      const paths = fs.existsSync(folder) ? fs.readdirSync(folder).map((name) => join(folder, name)) : []
      listing = new Map(paths.map((path) => [digest(path), path]))
      this.#listings.set(folder, listing)
    }
    return listing
  }

  #freePath(wanted: Wanted): string {
    const base = join(wanted.folder, wanted.name)
    for (let suffix = this.#nextSuffix.get(base) ?? 1; ; suffix++) {
      const stem = suffix === 1 ? base : `${base} (${suffix})`
      const path = stem + wanted.extension
      if (stampOf(path) !== null) continue
      const companionInUse = wanted.companion !== undefined && stampOf(stem + wanted.companion) !== null
      if (companionInUse && !this.#record.pathDigests(wanted.owner).includes(digest(path))) continue
      this.#nextSuffix.set(base, suffix + 1)
      return path
    }
  }
}

export function companionFolder({ path, wanted }: Place): string {
  return path.slice(0, -wanted.extension.length) + wanted.companion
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
