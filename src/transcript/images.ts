import { basename, extname, join } from 'node:path'
import type { Attachment } from '../model/message.ts'
import { digest } from '../state/written-files.ts'
import { fs } from '../support/builtins.ts'
import { isFolder } from '../support/paths.ts'
import { makePrivateDir } from '../support/private-files.ts'
import { removeIfEmpty } from './own-files.ts'
import type { Staging } from './staging.ts'

const EXTENSIONS: Record<string, string> = {
  'image/jpeg': '.jpg',
  'image/svg+xml': '.svg',
  'application/pdf': '.pdf',
  'text/plain': '.txt',
}

function extensionOf({ mime, name }: Attachment): string {
  const candidates = [EXTENSIONS[mime], mime.replace(/^image\//, '.'), extname(name ?? '')]
  return candidates.find((candidate) => /^\.[a-z\d]{1,8}$/i.test(candidate ?? '')) ?? '.bin'
}

function holdsOther(path: string, bytes: Uint8Array): boolean {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false })
  return stats !== undefined && !(stats.isFile() && stats.size === bytes.length && fs.readFileSync(path).equals(bytes))
}

/** A transcript's attachments, named by their content, so that each is saved once and none replaces another. */
export class ImageFolder {
  readonly #folder: string
  readonly #staging: Staging
  readonly #staged = new Map<string, string>()
  readonly #used = new Set<string>()

  constructor(folder: string, staging: Staging) {
    this.#folder = folder
    this.#staging = staging
  }

  /** Returns the file's path from the transcript. */
  add(attachment: Attachment, bytes: Uint8Array): string {
    const stem = join(this.#folder, digest(bytes).slice(0, 16))
    const extension = extensionOf(attachment)
    let path = stem + extension
    for (let suffix = 2; holdsOther(path, bytes); suffix++) path = `${stem}-${suffix}${extension}`
    this.#used.add(path)
    if (!this.#staged.has(path) && !fs.existsSync(path)) this.#staged.set(path, this.#staging.write(bytes))
    return `${basename(this.#folder)}/${basename(path)}`
  }

  publish(): void {
    if (this.#staged.size > 0) makePrivateDir(this.#folder)
    for (const [path, staged] of this.#staged) fs.renameSync(staged, path)
  }

  /** Clears from another folder the files that this one holds too, under the same name and byte for byte. */
  removeCopiesIn(other: string): void {
    if (!isFolder(other) || !isFolder(this.#folder)) return
    if (fs.realpathSync(other) === fs.realpathSync(this.#folder)) return
    for (const path of this.#used) {
      const copy = join(other, basename(path))
      if (!holdsOther(copy, fs.readFileSync(path))) fs.rmSync(copy, { force: true })
    }
    removeIfEmpty(other)
  }
}
