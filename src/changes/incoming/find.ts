import { derivedId } from '../../opencode/convert/ids.ts'
import { covers } from '../../opencode/messages/compare.ts'
import { continuation } from '../../opencode/messages/continuation.ts'
import { hasVersion } from '../../opencode/messages/conversation.ts'
import { copiedId } from '../../opencode/rows/as-copy.ts'
import { canTransfer, type FolderFor, isReserved } from '../../opencode/rows/transfer.ts'
import { hasSession, requireSession } from '../../opencode/sessions/lookup.ts'
import { ancestorIds, outermost, treeIds } from '../../opencode/sessions/tree.ts'
import { sessionIds } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import { describeError, isSqliteFault } from '../../support/errors.ts'
import { withTilde } from '../../support/paths.ts'
import type { Task } from '../../support/task.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { type KeptCopy, keptCopies } from './kept-copy.ts'

/** One set of session tables in which stranded history may lie. */
export interface Source {
  store: Store
  kind: 'store' | 'snapshot' | 'old file' | 'backup'
  /** Asked for by name, and so compared by content. */
  named: boolean
  folderFor?: FolderFor
  /** For a source that knows more of deletes than we do. `seen` is what our own record says. */
  isDeleted?(id: string, seen: boolean): boolean
  /** Brings what lies outside the rows. It comes first, so that a kill leaves no session without it. */
  beforeArrival?(workspace: Workspace, find: Find): void
}

export function passedOverNote(path: string, error: unknown): string {
  return `${withTilde(path)} was passed over: ${describeError(error, path)}`
}

/** A snapshot that was not asked for by name comes in only by its sessions' ids. */
export const isLastResort = ({ kind, named }: Source): boolean => kind !== 'store' && !named

/** A session that the target does not show in full, with its sub-agents. */
export interface Find {
  source: Source
  id: string
  members: string[]
  /** Set where it cannot keep its ids: what the new ones are derived from, so that they are the same each time. */
  copySeed: string | null
  /** Its id once it is in the target. */
  arrivesAs: string
  /** Set where the target has part of the tree, and its history of that part is the start of this one. */
  extension?: {
    /** The members that gain messages. */
    longer: string[]
    /** The members that the target lacks: each one that hangs from another there, followed by those under it. */
    added: string[][]
    /** Set where it is a copy that is extended: the ids that sessions and messages have in that. */
    ids?: ReadonlyMap<string, string>
  }
}

/** The id that a member of a tree has in the session that it extends. */
export const extendedId = ({ extension }: Pick<Find, 'extension'>, id: string): string => extension?.ids?.get(id) ?? id

/** What the sources that were looked at so far will bring in. */
interface Claims {
  /** By session, all that have a version of it. */
  versions: Map<string, Store[]>
  /** By session, the one whose version will have its id, or extends it as a copy. */
  holders: Map<string, Store>
}

export interface IncomingSearch {
  target: Store
  sources: Source[]
  /** Looks only at the trees that these sessions are in. */
  ids?: readonly string[]
  /** For a caller that has itself settled which session of the target a tree is a version of. */
  ignoresCopies?: boolean
  task: Task
  notes: string[]
  /** Hears of history that could not be read, which a note names. Without an id it may be any session's. */
  onUnreadable?(id?: string): void
}

/** In the order of the sources. What an earlier one has in full is not found again in a later one. */
export function findStranded(search: IncomingSearch): Find[] {
  const { sources, task, notes } = search
  const claims: Claims = { versions: new Map(), holders: new Map() }
  return sources.flatMap((source, index) => {
    const progress = (): void => task.progress('Comparing stores', index, sources.length)
    try {
      const finds = source.store.transaction(() => findIn(source, search, claims, progress))
      for (const id of finds.flatMap(({ members }) => members))
        claims.versions.set(id, [...(claims.versions.get(id) ?? []), source.store])
      const copies = finds.flatMap(({ extension, arrivesAs }) => (extension?.ids ? arrivesAs : []))
      for (const id of [...finds.flatMap(writtenIds), ...copies]) claims.holders.set(id, source.store)
      return finds
    } catch (error) {
      if (sources.length === 1 || !isSqliteFault(error, 'corrupt', 'busy', 'io')) throw error
      notes.push(passedOverNote(source.store.path, error))
      if (!isLastResort(source)) search.onUnreadable?.()
      return []
    }
  })
}

/** The sessions that it adds or extends under their own ids. */
export function writtenIds({ members, copySeed, extension }: Find): string[] {
  if (extension) return extension.ids ? [] : [...extension.longer, ...extension.added.flat()]
  return copySeed === null ? members : []
}

function candidates(store: Store, ids: readonly string[] | undefined): string[] {
  if (!ids) return sessionIds(store)
  return [...new Set(ids.flatMap((id) => treeIds(store, ancestorIds(store, id).at(-1) ?? id)))]
}

function findIn(
  source: Source,
  { target, ids, ignoresCopies }: IncomingSearch,
  { versions, holders }: Claims,
  progress: () => void,
): Find[] {
  const { store } = source
  const isKnown = (id: string): boolean => versions.has(id) || hasSession(target, id)
  const isStranded = (id: string): boolean => {
    progress()
    // A snapshot has more of every session that the user has taken a turn back in since.
    if (source.kind === 'snapshot' && !source.named) return !isKnown(id)
    return ![target, ...(versions.get(id) ?? [])].some((holder) => covers(holder, store, id, { quick: !source.named }))
  }
  const isTaken = (id: string): boolean => isKnown(id) || isReserved(target, store, id)

  const isContinued = (id: string): boolean => {
    const holder = holders.get(id) ?? target
    return hasSession(holder, id) && Boolean(continuation(holder, store, id, target)?.length)
  }
  // A reply that failed or has only now ended says nothing new, but belongs to the session all the same.
  const endsLater = (id: string): boolean => {
    const last = source.named && canTransfer(store, target) && store.reader.lastSaid(id)
    return Boolean(last && !hasVersion(holders.get(id) ?? target, last) && isContinued(id))
  }
  const stranded = new Set(candidates(store, ids).filter((id) => isStranded(id) || endsLater(id)))
  const extensionOf = (members: string[]): Find['extension'] => {
    const { known = [], lacking = [] } = Object.groupBy(members, (id) => (isKnown(id) ? 'known' : 'lacking'))
    if (known.length === 0 || !canTransfer(store, target) || lacking.some(isTaken)) return undefined
    const longer = known.filter((id) => stranded.has(id))
    return longer.every(isContinued) ? { longer, added: connectedGroups(store, lacking) } : undefined
  }

  /** An earlier source may be about to extend the copy too. */
  const followsClaim = (copyId: string, { longer, lacking }: KeptCopy): boolean => {
    const earlier = holders.get(copyId)
    if (!earlier) return true
    const follows = (id: string): boolean =>
      hasSession(earlier, id) && Boolean(continuation(earlier, store, id, target))
    return longer.every(follows) && !lacking.some((id) => hasSession(earlier, id))
  }

  const tops = outermost(
    store,
    Array.from(stranded, (id) => ({ id })),
  )
  return tops.flatMap(({ id }): Find | Find[] => {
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
    const kept = ignoresCopies ? [] : keptCopies(target, store, id, members)
    if (kept.some(({ longer, lacking }) => longer.length + lacking.length === 0)) return []
    const extension = extensionOf(members)
    if (extension) return { source, id, members, copySeed: null, arrivesAs: id, extension }
    for (const copy of kept) {
      const arrivesAs = copy.ids.get(id) ?? id
      if (!followsClaim(arrivesAs, copy)) continue
      const added = connectedGroups(store, copy.lacking)
      return {
        source,
        id,
        members,
        copySeed: null,
        arrivesAs,
        extension: { longer: copy.longer, added, ids: copy.ids },
      }
    }
    return members.some(isTaken)
      ? { source, id, members, copySeed, arrivesAs: copyId }
      : { source, id, members, copySeed: null, arrivesAs: id }
  })
}

/** `ids` has each session after its parent. */
function connectedGroups(store: Store, ids: string[]): string[][] {
  const groups = new Map<string, string[]>()
  for (const id of ids) {
    const group = groups.get(requireSession(store, id).parentId ?? '') ?? []
    group.push(id)
    groups.set(id, group)
  }
  return [...new Set(groups.values())]
}
