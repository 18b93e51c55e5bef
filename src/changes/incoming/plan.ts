// What would happen to each session that comes in, for a dry run and for the window.
import { endedElsewhere } from '../../opencode/messages/continuation.ts'
import { countMessages } from '../../opencode/messages/conversation.ts'
import { canTransfer } from '../../opencode/rows/transfer.ts'
import { findSession, requireSession } from '../../opencode/sessions/lookup.ts'
import { treeIds } from '../../opencode/sessions/tree.ts'
import type { Store } from '../../opencode/store.ts'
import type { Guard } from '../workspace/guard.ts'
import { extendedId, type Find, type Source } from './find.ts'

export type Fate = 'added' | 'extended' | 'kept-as-two' | 'already-here' | 'refused'

export interface PlannedSession {
  /** As it is in its source. */
  id: string
  label: string
  fate: Fate
  /** Why it is refused. It completes "It cannot come in: …". */
  refusal: string | null
  /** Its id in the store afterwards, which differs where it is kept as two. */
  arrivesAs: string
  /** The folder that it has afterwards. */
  directory: string
  /** As its source has them, with those of its sub-agents. */
  messages: number
  subagents: number
  /** The file or folder that it comes from. */
  from: string
}

export interface IncomingPlan {
  sessions: PlannedSession[]
  notes: string[]
  /** Set where some history could not be read; a note says which. */
  incomplete?: true
}

export function fateOf({ id, copySeed, extension }: Find): Fate {
  if (copySeed !== null) return 'kept-as-two'
  // The store may have only some of its sub-agents.
  return extension && !extension.added.some(([top]) => top === id) ? 'extended' : 'added'
}

/** Why each of these cannot come in now, for those that cannot. */
export async function refusals(target: Store, guard: Guard, finds: readonly Find[]): Promise<Map<Find, string>> {
  const extendedBy = (find: Find): string[] => find.extension?.longer.map((id) => extendedId(find, id)) ?? []
  const extended = finds.flatMap(extendedBy)
  if (extended.length > 0) await guard.refresh(extended)
  const protections = guard.protections(extended)
  const liveReason = ({ source, extension }: Find, id: string): string | undefined => {
    const { cause, liveId = id, reason } = protections.get(id) ?? {}
    return cause === 'claimed' && endedElsewhere(target, source.store, liveId, extension?.ids) ? undefined : reason
  }
  const reasonFor = (find: Find): string | undefined =>
    canTransfer(find.source.store, target)
      ? extendedBy(find)
          .map((id) => liveReason(find, id))
          .find(Boolean)
      : 'it is an OpenCode 2 session, which this OpenCode 1 store cannot hold; start OpenCode 2 once, then try again'
  return new Map(finds.flatMap((find) => [reasonFor(find)].flatMap((reason) => (reason ? [[find, reason]] : []))))
}

/** `reason` is from `refusals`. */
export function planned(target: Store, find: Find, reason?: string): PlannedSession {
  const { source, id, arrivesAs } = find
  return {
    ...describe(target, source, id, arrivesAs),
    fate: reason ? 'refused' : fateOf(find),
    refusal: reason ?? null,
  }
}

/** For a session of a source that `findStranded` did not find. */
export function alreadyHere(target: Store, source: Source, id: string): PlannedSession {
  return { ...describe(target, source, id, id), fate: 'already-here', refusal: null }
}

function describe(
  target: Store,
  { store, folderFor }: Source,
  id: string,
  arrivesAs: string,
): Omit<PlannedSession, 'fate' | 'refusal'> {
  const session = requireSession(store, id)
  const members = treeIds(store, id)
  return {
    id,
    label: session.label,
    arrivesAs,
    directory: findSession(target, arrivesAs)?.directory ?? folderFor?.(session) ?? session.directory,
    messages: countMessages(store, members),
    subagents: members.length - 1,
    from: store.path,
  }
}
