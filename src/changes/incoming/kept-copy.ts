// How a tree that comes in stands to the copies that were kept of it when it went two ways.

import { describeFormat } from '../../opencode/describe.ts'
import { covers } from '../../opencode/messages/compare.ts'
import { continuation } from '../../opencode/messages/continuation.ts'
import { hasVersion } from '../../opencode/messages/conversation.ts'
import { copiesOf, idsAs, kinOf, withIds } from '../../opencode/rows/kin.ts'
import { ScratchStore } from '../../opencode/rows/scratch.ts'
import { canTransfer, type TableRow, Transfer } from '../../opencode/rows/transfer.ts'
import { hasSession, requireSession } from '../../opencode/sessions/lookup.ts'
import type { Store } from '../../opencode/store.ts'

/** A copy that has the start of a tree, or all of it. */
export interface KeptCopy {
  /** The ids that the tree's sessions and messages have in the copy. */
  ids: ReadonlyMap<string, string>
  /** The members that have more than the copy does. */
  longer: string[]
  /** The members that the copy lacks. */
  lacking: string[]
}

/** `members` is the tree of `id` in `source`. Copies that have gone yet another way are left out. */
export function keptCopies(target: Store, source: Store, id: string, members: string[]): KeptCopy[] {
  // One that the source has as well is a session of its own there.
  const copies = copiesOf(target, requireSession(source, id)).filter((copy) => !hasSession(source, copy))
  if (copies.length === 0 || !canTransfer(source, target)) return []
  const rows = (): Iterable<TableRow> => new Transfer(source, target).rows(members, () => {})

  const compare = (ids: Map<string, string>, asCopy: Store): KeptCopy | [] => {
    const renamed = (original: string): string => ids.get(original) ?? original
    const isContinued = (member: string): boolean => Boolean(continuation(target, asCopy, renamed(member))?.length)
    const endsLater = (member: string): boolean => {
      const last = asCopy.reader.lastSaid(renamed(member))
      return Boolean(last && !hasVersion(target, last) && isContinued(member))
    }
    const { known = [], lacking = [] } = Object.groupBy(members, (member) =>
      hasSession(target, renamed(member)) ? 'known' : 'lacking',
    )
    const longer = known.filter((member) => !covers(target, source, member, { renamed }) || endsLater(member))
    return longer.every(isContinued) ? { ids, longer, lacking } : []
  }
  return withRows(target, rows(), (tree) =>
    copies
      .filter((copy) => kinOf(target, copy) === kinOf(tree, id))
      .map((copy) => idsAs(tree, id, target, copy))
      .flatMap((ids) => withRows(target, withIds(rows(), ids), (asCopy) => compare(ids, asCopy))),
  )
}

/** Runs `work` on a scratch store of `target`'s generation. */
function withRows<Result>(target: Store, rows: Iterable<TableRow>, work: (store: Store) => Result): Result {
  const scratch = new ScratchStore(describeFormat(target).generation, '')
  try {
    scratch.write(rows)
    return work(scratch.asStore())
  } finally {
    scratch.close()
  }
}
