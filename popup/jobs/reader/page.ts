// A run of messages, made ready to show on the reader thread, so that GTK's thread only builds widgets.

import type { Role } from '../../../src/model/message.ts'
import { readOutline } from '../../../src/opencode/messages/conversation.ts'
import type { Store } from '../../../src/opencode/store.ts'
import { formatTime } from '../../../src/support/format.ts'
import { oneLine } from '../../../src/support/text.ts'
import type { ItemOrigin } from '../item.ts'
import { withOrigin } from '../origin.ts'
import { type Piece, PieceMaker } from './pieces.ts'

export interface ShownMessage {
  index: number
  role: Role
  /** Left out where the same speaker goes on. */
  speaker: string | undefined
  detail: string
  hit: boolean
  pieces: Piece[]
}

export interface Page {
  messages: ShownMessage[]
  /** The indexes that it covers, `to` not included. */
  from: number
  to: number
  total: number
  /** The size of its messages as stored, by which a change to them shows. */
  bytes: number
}

export interface PageRequest {
  source: ItemOrigin
  sessionId: string
  /** The page starts or ends at an index, or starts at the message that a search found. */
  at: { from: number } | { to: number } | { messageId: string }
  /** Search words to mark. */
  query: string
}

const PAGE_MESSAGES = 12
const SPEAKERS: Partial<Record<Role, string>> = { user: 'You', assistant: 'Assistant', shell: 'You ran' }

function range(at: PageRequest['at'], ids: string[]): { from: number; to: number } {
  if ('to' in at) {
    const to = Math.min(at.to, ids.length)
    return { from: Math.max(0, to - PAGE_MESSAGES), to }
  }
  const from = 'from' in at ? at.from : Math.max(0, ids.indexOf(at.messageId))
  return { from, to: Math.min(ids.length, from + PAGE_MESSAGES) }
}

export function readPage({ source, sessionId, at, query }: PageRequest): Promise<Page> {
  const read = (store: Store): Page => {
    const { ids, revertedFrom } = readOutline(store, sessionId)
    const { from, to } = range(at, ids)
    const maker = new PieceMaker(store, query)
    const messages: ShownMessage[] = []
    let bytes = 0
    for (let index = from; index < to; index++) {
      const message = store.reader.message(ids[index] ?? '')
      bytes += message?.bytes ?? 0
      const hit = 'messageId' in at && at.messageId === message?.id
      const pieces = message ? maker.message(message, hit) : []
      if (!message || pieces.length === 0) continue
      const goesOn = message.role === 'assistant' && messages.at(-1)?.role === 'assistant' && index !== revertedFrom
      const details = [message.role === 'assistant' && message.model, formatTime(message.created)]
      if (message.queued) details.push('queued')
      else if (index >= revertedFrom) details.push('reverted')
      const detail = oneLine(details.filter(Boolean).join(' · '))
      messages.push({
        index,
        role: message.role,
        speaker: goesOn ? undefined : SPEAKERS[message.role],
        detail,
        hit,
        pieces,
      })
    }
    return { messages, from, to, total: ids.length, bytes }
  }
  return withOrigin(source, sessionId, read)
}
