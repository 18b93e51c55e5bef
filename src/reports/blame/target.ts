// The file, and the lines of it, that blame is asked about.
import { fs } from '../../support/builtins.ts'
import { UsageError, UserError } from '../../support/errors.ts'
import { formatBytes, plural } from '../../support/format.ts'
import { absolutePath, isFolder, resolveLinks } from '../../support/paths.ts'
import { checkQueryLength, linesOf, oneLine } from '../../support/text.ts'

/** Counted from 1, with both ends included. */
export type LineRange = [first: number, last: number]

export interface Target {
  /** Absolute. Without `lines`, the file need not exist any more. */
  path: string
  lines: LineRange | null
}

const LARGEST_FILE = 10_000_000

/** Reads `PATH`, `PATH:LINE` or `PATH:LINE-END`. A file whose own name ends like that is taken whole. */
export function parseTarget(typed: string, directory = '.'): Target {
  checkQueryLength(typed)
  if (typed === '' || typed.includes('\0')) throw new UsageError('Name a file, as in src/app.ts or src/app.ts:40-52.')
  const whole = absolutePath(typed, directory)
  const [, path, first, last = first] = /^(.+):(\d+)(?:-(\d+))?$/s.exec(typed) ?? []
  if (path === undefined || fs.existsSync(whole)) return { path: whole, lines: null }
  if (Number(first) < 1 || Number(last) < Number(first))
    throw new UsageError('Lines are counted from 1, and a range goes from the lower to the higher, as in 40-52.')
  return { path: absolutePath(path, directory), lines: [Number(first), Number(last)] }
}

/** The file's lines, if any were asked about, and the range cut off at its end. */
export function readTarget({ path, lines }: Target, store: string): { text: string[]; lines: LineRange | null } {
  const name = oneLine(path, 300)
  if (isFolder(path)) throw new UserError(`${name} is a folder; name a file in it.`)
  const stats = fs.existsSync(path) ? fs.statSync(path) : undefined
  // Such as `app.ts:40:7` or `app.ts#L40`, which would pass for a file that is gone.
  const [, meant] = (!stats && /^(.*\/[^/]+?)[:#][L\d:,.-]*$/s.exec(path)) || []
  if (meant && fs.existsSync(meant))
    throw new UsageError(`Cannot read the lines after ${oneLine(meant, 300)}; write them as :40 or :40-52.`)
  if (!lines) return { text: [], lines }

  if (!stats?.isFile())
    throw new UserError(
      `There is no file ${name}; without a line number, blame lists the changes to a file that is gone.`,
    )
  // Closing a database that this process has open would drop its locks.
  const real = resolveLinks(path).replace(/-(wal|shm)$/, '')
  if (real.endsWith('.db') || real === resolveLinks(store))
    throw new UserError(`${name} is a database, which has no lines.`)
  if (stats.size > LARGEST_FILE)
    throw new UserError(
      `${name} has ${formatBytes(stats.size)}, and lines are traced in files of up to ${formatBytes(LARGEST_FILE)}; leave the line number out.`,
    )

  const text = linesOf(fs.readFileSync(path, 'utf8'))
  if (lines[0] > text.length) throw new UserError(`${name} has only ${plural(text.length, 'line')}.`)
  return { text, lines: [lines[0], Math.min(lines[1], text.length)] }
}
