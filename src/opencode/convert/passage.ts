// How a session of one generation gets into a store of another. A new generation needs a row and a column here.

import type { Message } from '../../model/message.ts'
import type { Generation } from '../../model/session.ts'
import { internals } from '../internals.ts'
import { conversationIds, readMessages } from '../messages/conversation.ts'
import type { Store } from '../store.ts'
import { convertedMessages } from './conversion.ts'

export type Passage = 'copy' | 'v1-to-v2' | 'none'

const PASSAGES: Record<Generation, Record<Generation, Passage>> = {
  v1: { v1: 'copy', v2: 'v1-to-v2' },
  v2: { v1: 'none', v2: 'copy' },
}

export const passage = (source: Store, target: Store): Passage =>
  PASSAGES[internals(source).generation][internals(target).generation]

export const canHold = (target: Store, generation: Generation): boolean =>
  PASSAGES[generation][internals(target).generation] !== 'none'

/** The messages of a session in the form that they would have in `target`, or in their own if it cannot hold them. */
export function messagesIn(target: Store, source: Store, id: string): IteratorObject<Message> {
  switch (passage(source, target)) {
    case 'v1-to-v2':
      return convertedMessages(source, id)
    case 'copy':
    case 'none':
      return readMessages(source, conversationIds(source, id))
  }
}
