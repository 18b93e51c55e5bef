// What a salvage lost, in words.

import { basename } from 'node:path'
import { nameOf } from '../../model/naming.ts'
import { plural } from '../../support/format.ts'
import { oneLine } from '../../support/text.ts'
import { findSession } from '../sessions/lookup.ts'
import type { Store } from '../store.ts'
import type { Loss, Losses } from './gaps.ts'

const fateOf = ({ fate, from = '' }: Loss): string =>
  ({ filled: `filled in from ${oneLine(basename(from))}`, cut: 'cut short', lost: 'lost' })[fate]

/** A printable line for each session of the salvaged store that lost something. */
export function lossLines(store: Store, { rows, uncertain }: Losses): string[] {
  const lines = [...Map.groupBy(rows, ({ session }) => session)].map(([id, own]) => {
    const kinds = [...Map.groupBy(own, (loss) => `${loss.noun} ${fateOf(loss)}`).values()]
    const what = kinds.flatMap(([one, ...more]) => (one ? `${plural(1 + more.length, one.noun)} ${fateOf(one)}` : []))
    const session = findSession(store, id)
    return `${session ? nameOf(session) : oneLine(id) || 'Outside sessions'}: ${what.join(', ')}.`
  })
  if (uncertain.length > 0)
    lines.push(`The damage reached indexes too, so more may be missing than can be named, of: ${uncertain.join(', ')}.`)
  return lines.length > 0 ? lines : ['No conversation was lost.']
}
