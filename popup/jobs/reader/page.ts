// A run of messages, made ready to show on the reading thread, so that GTK's thread only builds widgets.
import type { Message, Role } from '../../../src/model/message.ts'
import { readOutline } from '../../../src/opencode/messages/conversation.ts'
import { findSession } from '../../../src/opencode/sessions/lookup.ts'
import type { Store } from '../../../src/opencode/store.ts'
import { UserError } from '../../../src/support/errors.ts'
import { formatTime } from '../../../src/support/format.ts'
import { oneLine } from '../../../src/support/text.ts'
import type { ItemOrigin } from '../item.ts'
import { withOrigin } from '../origin.ts'
import { matcher } from './highlight.ts'
import { PieceMaker, saidIn, storedTexts } from './pieces.ts'
import { type Entry, type Nested, type Page, pageOf, type Range, rowsOf } from './rows.ts'
import { coloured } from './syntax.ts'

export interface SessionAddress {
  source: ItemOrigin
  sessionId: string
}

export interface PageRequest extends SessionAddress {
  at: Range | { messageId: string }
  sought?: string
  /** The versions of entries that the caller has. Those come back without rows. */
  known?: string[]
}

const SPEAKERS: Partial<Record<Role, string>> = { user: 'You', assistant: 'Assistant', shell: 'You ran' }

export function withSession<Result>(
  { source, sessionId }: SessionAddress,
  read: (store: Store) => Result | Promise<Result>,
): Promise<Result> {
  return withOrigin(source, sessionId, read)
}

const isReply = (message: Message | undefined): boolean =>
  message?.role === 'assistant' && message.parts.some(({ type }) => type !== 'marker')

export function readPage(request: PageRequest): Promise<Page> {
  const { sessionId, at, sought, known = [] } = request
  return withSession(request, (store) => {
    const { ids, revertedFrom } = readOutline(store, sessionId)
    const match = matcher(sought)
    const maker = new PieceMaker(store, findSession(store, sessionId)?.directory ?? '/', { colour: coloured, match })
    const read = new Map<number, Message | undefined>()
    const messageAt = (index: number): Message | undefined =>
      read.get(index) ?? read.set(index, store.reader.message(ids[index] ?? '')).get(index)

    const entry = (index: number): Entry => {
      const message = messageAt(index)
      if (!message) return { index, rows: [] }
      const { id, role, queued } = message
      const mark = queued ? 'queued' : index >= revertedFrom && 'reverted'
      const version = [index, id, message.bytes, mark].join()
      const pieces: Nested[] = known.includes(version) ? [] : maker.message(message)
      if (pieces.length === 0) return { index, rows: [], version }

      const prompt = role === 'user' && pieces.some(({ kind }) => kind !== 'fold')
      const goesOn = role === 'assistant' && index !== revertedFrom && isReply(messageAt(index - 1))
      const title = goesOn || (role === 'user' && !prompt) ? undefined : SPEAKERS[role]
      const details = [role === 'assistant' && message.model, formatTime(message.created), mark]
      if (title) pieces.unshift({ kind: 'heading', title, detail: oneLine(details.filter(Boolean).join(' · ')) })
      if (prompt) pieces.push({ kind: 'end' })
      const rows = rowsOf(index, pieces, sought ? match : undefined)
      return { index, rows, version, message: { id, sessionId, prompt, queued } }
    }
    return pageOf(ids.length, 'messageId' in at ? { from: Math.max(0, ids.indexOf(at.messageId)) } : at, entry)
  })
}

/** A message for the clipboard, uncut: what it says, or where it says nothing, its calls and the rest. */
export function messageText(request: SessionAddress & { messageId: string }): Promise<string> {
  return withSession(request, (store) => {
    const message = store.reader.message(request.messageId)
    if (!message) throw new UserError('That message is no longer in the store.')
    return saidIn(message) || message.parts.flatMap(storedTexts).join('\n\n') || (message.error ?? '')
  })
}
