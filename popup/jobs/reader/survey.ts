// What takes reading a whole session: its matches, its prompts and its header.
import { setImmediate } from 'node:timers/promises'
import type { Message } from '../../../src/model/message.ts'
import type { Session } from '../../../src/model/session.ts'
import { readOutline } from '../../../src/opencode/messages/conversation.ts'
import { requireSession } from '../../../src/opencode/sessions/lookup.ts'
import { treeIds } from '../../../src/opencode/sessions/tree.ts'
import type { Store } from '../../../src/opencode/store.ts'
import { formatTime } from '../../../src/support/format.ts'
import type { Task } from '../../../src/support/task.ts'
import { oneLine } from '../../../src/support/text.ts'
import { matcher } from './highlight.ts'
import { type SessionAddress, withSession } from './page.ts'
import { PieceMaker, saidIn, storedTexts } from './pieces.ts'
import { marksIn, type Piece, rowsOf } from './rows.ts'
import { uncoloured } from './syntax.ts'

/** The list and the pages share this thread, and wait no longer than this for their turn. */
const TURN = 6
const EMIT_INTERVAL = 150

export interface Met {
  session: Session
  message: Message
  index: number
  reverted: boolean
}

export async function* walk(store: Store, sessionIds: string[], task: Task): AsyncGenerator<Met> {
  let since = performance.now()
  for (const sessionId of sessionIds) {
    const session = requireSession(store, sessionId)
    const { ids, revertedFrom } = readOutline(store, sessionId)
    for (const [index, id] of ids.entries()) {
      if (performance.now() - since > TURN) {
        await setImmediate()
        since = performance.now()
      }
      task.progress('Reading', index, ids.length)
      const message = store.reader.message(id)
      if (message) yield { session, message, index, reverted: index >= revertedFrom && !message.queued }
    }
  }
}

/** A message that matches, and how often. */
export interface Matching {
  sessionId: string
  messageId: string
  index: number
  count: number
}

/** In the session and then its sub-agents. They are emitted in batches as they are found, and the last batch is returned. */
export function findInSession(request: SessionAddress & { sought: string }, task: Task): Promise<Matching[]> {
  const match = matcher(request.sought)
  const mayMatch = ({ parts, error }: Message): boolean => {
    const texts = parts.flatMap((part) => {
      // A phrase may run through Markdown's marks, and a diff shows lines that only the metadata has.
      if (part.type === 'text' || part.type === 'reasoning') return [part.text, part.text.replace(/[*`~\\]/g, '')]
      const recorded = part.type === 'tool' && [part.metadata.diff, part.metadata.files, part.metadata.filediff]
      return [...storedTexts(part), recorded ? JSON.stringify(recorded.filter(Boolean)) : '']
    })
    return [...texts, error ?? ''].some((text) => match(text, 1).length > 0)
  }
  return withSession(request, async (store) => {
    const batch: Matching[] = []
    let emitted = -Infinity
    for await (const { session, message, index } of walk(store, treeIds(store, request.sessionId), task)) {
      if (mayMatch(message)) {
        // Counted in what is shown, so that each one can be gone to.
        const pieces = new PieceMaker(store, session.directory, { colour: uncoloured, match }).message(message)
        const count = marksIn(rowsOf(index, pieces, match)).length
        if (count > 0) batch.push({ sessionId: session.id, messageId: message.id, index, count })
      }
      if (batch.length === 0 || performance.now() - emitted < EMIT_INTERVAL) continue
      task.emit(batch.splice(0))
      emitted = performance.now()
    }
    return batch
  })
}

/** A link to each prompt. They are emitted in batches as they are found, and the last batch is returned. */
export function listPrompts(request: SessionAddress, task: Task): Promise<Piece[]> {
  const { sessionId } = request
  return withSession(request, async (store) => {
    const batch: Piece[] = []
    let number = 0
    let emitted = performance.now() - EMIT_INTERVAL + 4 * TURN
    for await (const { message, reverted } of walk(store, [sessionId], task)) {
      if (message.role !== 'user') continue
      const files = message.parts.flatMap((part) => (part.type === 'file' ? storedTexts(part) : []))
      const title = oneLine(saidIn(message).slice(0, 2000) || files.join(', '))
      if (!title) continue
      const mark = message.queued ? 'queued' : reverted && 'reverted'
      const detail = [formatTime(message.created), mark].filter(Boolean).join(' · ')
      batch.push({
        kind: 'link',
        number: ++number,
        title,
        detail,
        badges: [],
        target: { sessionId, messageId: message.id },
      })
      if (performance.now() - emitted < EMIT_INTERVAL) continue
      task.emit(batch.splice(0))
      emitted = performance.now()
    }
    return batch
  })
}
