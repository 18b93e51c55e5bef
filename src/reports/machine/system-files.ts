import { join } from 'node:path'
import { fs } from '../../support/builtins.ts'

function attempt<Result>(look: () => Result): Result | undefined {
  try {
    return look()
  } catch {
    return undefined
  }
}

/** The files under /sys and /proc, any of which may be missing or forbidden. */
export class SystemFiles {
  readonly #root: string

  constructor(root = '/') {
    this.#root = attempt(() => fs.realpathSync(root)) ?? root
  }

  text(path: string): string | undefined {
    return attempt(() => fs.readFileSync(join(this.#root, path), 'utf8').replaceAll('\0', '').trim()) || undefined
  }

  number(path: string): number | undefined {
    return Number.parseFloat(this.text(path) ?? '') || undefined
  }

  names(folder: string): string[] {
    return attempt(() => fs.readdirSync(join(this.#root, folder)).sort()) ?? []
  }

  /** Where a link leads, as a path that can be read here. */
  target(path: string): string | undefined {
    return attempt(() => join('/', fs.realpathSync.native(join(this.#root, path)).slice(this.#root.length)))
  }
}

/** The value of the first `name: value` line. */
export function fieldIn(lines: string | undefined, name: string): string | undefined {
  return new RegExp(`^${name}[ \\t]*:[ \\t]*(.+)$`, 'm').exec(lines ?? '')?.[1]
}

/** `16384 kB` or `32K` in bytes. */
export function parseSize(size: string | undefined): number | undefined {
  const [, amount, unit = ''] = /^(\d+)\s*([KMG]?)/i.exec(size ?? '') ?? []
  return amount === undefined ? undefined : Number(amount) * 1024 ** (unit ? 'KMG'.indexOf(unit.toUpperCase()) + 1 : 0)
}
