// What the CLI and the tool both say of a blame.
import { fs } from '../../support/builtins.ts'
import { formatTime, plural } from '../../support/format.ts'
import { withTilde } from '../../support/paths.ts'
import { oneLine } from '../../support/text.ts'
import type { Blame, BlamedChange } from './blame.ts'
import type { LineRange } from './target.ts'

const MOST_RANGES = 30
const MOST_PROBLEMS = 3
const LEAD_IN = 5

function lineNumbers(ranges: LineRange[]): string {
  const named = ranges.map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`))
  const rest = named.length > MOST_RANGES ? ` and ${named.length - MOST_RANGES} more ranges` : ''
  return `${/^\d+$/.test(named.join()) ? 'line' : 'lines'} ${named.slice(0, MOST_RANGES).join(', ')}${rest}`
}

export function verdict({ path, lines, changes, unattributed }: Blame): string {
  const name = oneLine(withTilde(path), 300)
  if (!lines) {
    if (changes.length > 0) return `Changes to ${name}, newest first.`
    return `No session changed ${name} with an edit, a write or a patch${fs.existsSync(path) ? '' : ', and there is no such file'}.`
  }
  if (changes.length === 0)
    return `No session wrote ${lineNumbers([lines])} of ${name} with an edit, a write or a patch.`
  const rest = unattributed.length > 0 ? ` No session wrote ${lineNumbers(unattributed)}.` : ''
  return `Who wrote ${lineNumbers([lines])} of ${name}.${rest}`
}

export function problemsNote({ problems }: Blame): string | undefined {
  if (problems.length === 0) return undefined
  const named = oneLine(problems.slice(0, MOST_PROBLEMS).join(' '), 1000)
  return `A change may be missing, since ${plural(problems.length, 'row')} could not be read. ${named}${problems.length > MOST_PROBLEMS ? ' …' : ''}`
}

/** A diff is cut where it is shown, so it starts shortly before the lines that were asked about. */
export function shownDiff({ diff, diffStart, partId }: BlamedChange): string {
  if (diffStart <= 2 * LEAD_IN) return diff
  const skipped = diffStart - LEAD_IN
  return [`… ${plural(skipped, 'earlier line')} in ${oneLine(partId)}`, ...diff.split('\n').slice(skipped)].join('\n')
}

export function changeFacts({ session, lines, tool, time, partId, reverted, copied }: BlamedChange): string {
  const facts = [
    lines.length > 0 && `wrote ${lineNumbers(lines)}`,
    `${tool} ${partId}`,
    formatTime(time),
    session.parentId !== null && `sub-agent of ${session.parentId}`,
    reverted && 'reverted',
    copied && 'copied from the session that this one was forked from',
  ]
  return oneLine(facts.filter(Boolean).join(' · '), 1000)
}
