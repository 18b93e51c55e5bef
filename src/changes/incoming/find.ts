import { derivedId } from '../../opencode/convert/ids.ts'
import { covers, sessionIds } from '../../opencode/messages/compare.ts'
import { copiedId } from '../../opencode/rows/as-copy.ts'
import { isReserved } from '../../opencode/rows/transfer.ts'
import { hasSession } from '../../opencode/sessions/lookup.ts'
import { ancestorIds, outermost, treeIds } from '../../opencode/sessions/tree.ts'
import type { Store } from '../../opencode/store.ts'
import { describeError, isSqliteFault } from '../../support/errors.ts'
import { withTilde } from '../../support/paths.ts'
import type { Task } from '../../support/task.ts'

/** One set of session tables in which stranded history may lie. */
export interface Source {
  store: Store
  kind: 'store' | 'snapshot' | 'old file'
  /** Asked for by name, and so compared by content. */
  named: boolean
}

export function passedOverNote(path: string, error: unknown): string {
  return `${withTilde(path)} was passed over: ${describeError(error, path)}`
}

/** A session that the target does not show in full, with its sub-agents. */
export interface Find {
  source: Source
  id: string
  members: string[]
  /** Set where it cannot keep its ids: what the new ones are derived from, so that they are the same each time. */
  copySeed: string | null
  /** Its id once it is in the target. */
  arrivesAs: string
}

export interface IncomingSearch {
  target: Store
  sources: Source[]
  /** Looks only at the trees that these sessions are in. */
  ids?: readonly string[]
  task: Task
  notes: string[]
}

/** In the order of the sources. What an earlier one has in full is not found again in a later one. */
export function findStranded({ target, sources, ids, task, notes }: IncomingSearch): Find[] {
  const claims = new Map<string, Store[]>()
  return sources.flatMap((source, index) => {
    const progress = (): void => task.progress('Comparing stores', index, sources.length)
    try {
      const finds = source.store.transaction(() =>
        findIn(source, target, claims, candidates(source.store, ids), progress),
      )
      for (const id of finds.flatMap(({ members }) => members))
        claims.set(id, [...(claims.get(id) ?? []), source.store])
      return finds
    } catch (error) {
      if (sources.length === 1 || !isSqliteFault(error, 'corrupt', 'busy', 'io')) throw error
      notes.push(passedOverNote(source.store.path, error))
      return []
    }
  })
}

function candidates(store: Store, ids: readonly string[] | undefined): string[] {
  if (!ids) return sessionIds(store)
  return [...new Set(ids.flatMap((id) => treeIds(store, ancestorIds(store, id).at(-1) ?? id)))]
}

function findIn(
  source: Source,
  target: Store,
  claims: Map<string, Store[]>,
  ids: string[],
  progress: () => void,
): Find[] {
  const { store } = source
  const isKnown = (id: string): boolean => claims.has(id) || hasSession(target, id)
  const isStranded = (id: string): boolean => {
    progress()
    // A snapshot has more of every session that the user has taken a turn back in since.
    if (source.kind === 'snapshot' && !source.named) return !isKnown(id)
    return ![target, ...(claims.get(id) ?? [])].some((holder) => covers(holder, store, id, { quick: !source.named }))
  }
  const isTaken = (id: string): boolean => isKnown(id) || isReserved(target, store, id)

  const stranded = ids.filter(isStranded).map((id) => ({ id }))
  return outermost(store, stranded).flatMap(({ id }) => {
    progress()
    const members = treeIds(store, id)
    const seed = `recovered:${members.map((member) => `${member}:${Object.values(store.reader.lastSaid(member) ?? {})}`).sort()}`
    let copySeed = derivedId(id, seed)
    // An earlier copy stands for it, unless messages have been taken out of that.
    for (; hasSession(target, copiedId(id, copySeed)); copySeed = derivedId(id, copySeed)) {
      const renamed = (original: string): string => copiedId(original, copySeed)
      if (members.every((member) => covers(target, store, member, { renamed }))) return []
    }
    const copyId = copiedId(id, copySeed)
    return members.some(isTaken)
      ? { source, id, members, copySeed, arrivesAs: copyId }
      : { source, id, members, copySeed: null, arrivesAs: id }
  })
}
