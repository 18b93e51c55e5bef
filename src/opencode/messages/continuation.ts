// Whether the history of a session in one store is the start of its history in another.

import type { Message } from '../../model/message.ts'
import { messagesIn } from '../convert/passage.ts'
import { internals } from '../internals.ts'
import type { Store } from '../store.ts'
import { isLaterState, saysSomething } from './compare.ts'
import { conversationIds, readMessages, revertedMessageId } from './conversation.ts'

/** Marks and notes are no part of what two histories must share: each machine adds its own. */
const isTurn = ({ role }: Message): boolean => !['idle', 'switch', 'note'].includes(role)

/** A message that the longer history has and the shorter lacks, or has in an earlier state. */
export interface Missing {
  id: string
  /** The shorter history has an earlier state of it, such as a reply that was still streaming. */
  replaces: boolean
  /** Set for a note between turns that both have: the message that it follows. */
  after?: string
}

/** What `source` adds to the session as `holder` has it, in order. Undefined if the two have gone different ways. */
export function continuation(holder: Store, source: Store, id: string, target = holder): Missing[] | undefined {
  // OpenCode would drop whatever follows a staged revert at the next prompt.
  if (revertedMessageId(holder, id) !== null) return undefined
  const held = new Map<string, { turn: boolean; queued: boolean }>()
  for (const message of messagesIn(target, holder, id))
    held.set(message.id, { turn: isTurn(message), queued: message.queued })
  const heldTurns = messagesIn(target, holder, id).filter(isTurn)

  const missing: Missing[] = []
  let ours = heldTurns.next().value
  let after: string | undefined
  for (const theirs of messagesIn(target, source, id)) {
    const known = held.get(theirs.id)
    if (ours && theirs.id === ours.id) {
      const [isLater, isEarlier] = [isLaterState(theirs, ours), isLaterState(ours, theirs)]
      if (!isLater && !isEarlier) return undefined
      const hasEnded = ours.completed === null && theirs.completed !== null
      if (ours.queued && !theirs.queued) missing.push({ id: theirs.id, replaces: false })
      else if (isLater && (!isEarlier || hasEnded)) missing.push({ id: theirs.id, replaces: true })
      ours = heldTurns.next().value
    } else if (known) {
      if (known.turn) return undefined
      if (known.queued && !theirs.queued) missing.push({ id: theirs.id, replaces: false })
    } else if (!ours || ours.queued) missing.push({ id: theirs.id, replaces: false })
    else if (isTurn(theirs)) return undefined
    else if (saysSomething(theirs)) missing.push({ id: theirs.id, replaces: false, after })
    if (known && !known.queued) after = theirs.id
  }
  if (missing.some((message) => (target.reader.locate(message.id)?.sessionId ?? id) !== id)) return undefined
  // A revert that reaches into the shared turns would take back messages that the holder shows.
  return ours || held.has(revertedMessageId(source, id) ?? '') ? undefined : missing
}

/** The last turn of a session, stored or queued. */
export function lastTurnId(store: Store, id: string): string | undefined {
  return readMessages(store, conversationIds(store, id).reverse()).find(isTurn)?.id
}

/**
 * v1 marks a running turn only by its unfinished reply. One that `source` has finished is not being written here.
 * `ids` has the holder's ids for the source's, where the session is a copy.
 */
export function endedElsewhere(holder: Store, source: Store, id: string, ids?: ReadonlyMap<string, string>): boolean {
  if (!internals(holder).adapter.marksTurnsByReply) return false
  const newestFirst = readMessages(holder, conversationIds(holder, id).reverse())
  const reply = newestFirst.find(({ kind }) => kind === 'assistant')
  if (reply?.completed !== null) return false
  const [theirs = reply.id] = ids?.entries().find(([, ours]) => ours === reply.id) ?? []
  return Boolean(source.reader.message(theirs)?.completed)
}
