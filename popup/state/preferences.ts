// One small text file per preference, so that people can edit them by hand.
import { join } from 'node:path'
import { SORT_KEYS, type SortKey } from '../../src/opencode/sessions/listing.ts'
import { fs } from '../../src/support/builtins.ts'
import { configHome } from '../../src/support/paths.ts'
import { writePrivate } from '../../src/support/private-files.ts'

export const TEXT_SIZES = { smallest: 7, usual: 11, largest: 40 }

const pathOf = (name: string): string => join(configHome(), 'session-list-popup', name)

/** A file's text, or nothing where it cannot be read: settings must never keep the window from opening. */
export function readSetting(path: string): string {
  try {
    return fs.readFileSync(path, 'utf8')
  } catch {
    return ''
  }
}

/** The first line that is neither empty nor a comment. */
function read(name: string): string {
  const lines = readSetting(pathOf(name)).split(/[\r\n]/)
  return lines.map((line) => line.trim()).find((line) => line && !line.startsWith('#')) ?? ''
}

export function clampTextSize(size: number): number {
  return Math.min(TEXT_SIZES.largest, Math.max(TEXT_SIZES.smallest, Math.round(size)))
}

export function readTextSize(): number {
  const [number] = /-?\d+([.,]\d+)?/.exec(read('font-size').normalize('NFKC')) ?? []
  return number === undefined ? TEXT_SIZES.usual : clampTextSize(Number(number.replace(',', '.')))
}

export function saveTextSize(size: number): void {
  writePrivate(pathOf('font-size'), `${size}\n`)
}

export const SORT_LABELS: Record<SortKey, string> = {
  updated: 'Last modified',
  created: 'Start date',
  name: 'Name',
  size: 'Size',
  cost: 'Cost',
}

export function readSort(): SortKey {
  const written = read('sort').toLowerCase()
  return SORT_KEYS.find((key) => written.includes(key) || written.includes(SORT_LABELS[key].toLowerCase())) ?? 'updated'
}

export function saveSort(sort: SortKey): void {
  writePrivate(pathOf('sort'), `${sort}\n`)
}
