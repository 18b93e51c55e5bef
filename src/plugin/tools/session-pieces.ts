// What `read_session` sends to a model: a session filtered, and cut into pieces that fit one call each.

import { readOutline } from '../../opencode/messages/conversation.ts'
import { requireSession, sessionDetails } from '../../opencode/sessions/lookup.ts'
import type { Store } from '../../opencode/store.ts'
import { wordsOf } from '../../search/query/query.ts'
import { normalise } from '../../search/text/normalise.ts'
import type { Task } from '../../support/task.ts'
import { digestMessage } from '../../transcript/digest.ts'
import type { Caller } from '../call.ts'
import { sessionLine } from './list.ts'
import { transcriptPage } from './read-transcript.ts'
import type { Reading } from './reply.ts'
import { readAs } from './scope.ts'

/** About 20,000 tokens, which any model that can run an agent takes. */
const PIECE_LENGTH = 60_000

export interface Piece {
  /** From 1. */
  number: number
  text: string
}

export interface Pieces extends Reading {
  /** In the session's order. */
  chosen: Piece[]
  total: number
  /** The calling session's model. */
  callerModel: string | null
}

interface Request {
  caller: Caller
  id: string
  toolLimit: number
}

export function sessionPieces(
  { caller, id, toolLimit, question, most }: Request & { question: string; most: number },
  task: Task,
): Promise<Pieces> {
  return readAs(caller, ({ store }) => {
    const session = requireSession(store, id)
    const pieces = cutIntoPieces(store, id, toolLimit, task)
    return {
      text: sessionLine(session),
      sessions: [session],
      chosen: pieces.length > most ? bestMatching(pieces, question, most) : pieces,
      total: pieces.length,
      callerModel: store.reader.lastReply(caller.sessionId).model ?? sessionDetails(store, caller.sessionId).model,
    }
  })
}

function cutIntoPieces(store: Store, sessionId: string, toolLimit: number, task: Task): Piece[] {
  const { ids, revertedFrom } = readOutline(store, sessionId)
  const texts: string[] = []
  for (const [index, id] of ids.entries()) {
    task.progress('Reading', index, ids.length)
    const message = store.reader.message(id)
    const digest = message ? digestMessage(message, { toolLimit, reverted: index >= revertedFrom }) : ''
    for (let start = 0; start < digest.length; start += PIECE_LENGTH) {
      const slice = (start > 0 ? `## ${id}, continued\n` : '') + digest.slice(start, start + PIECE_LENGTH)
      const fits = (texts.at(-1)?.length ?? Infinity) + slice.length <= PIECE_LENGTH
      texts.push(fits ? `${texts.pop()}\n${slice}` : slice)
    }
  }
  return texts.map((text, index) => ({ number: index + 1, text }))
}

/** A word of the question counts for more the fewer pieces have it. Of equal pieces the later wins. */
function bestMatching(pieces: Piece[], question: string, most: number): Piece[] {
  const words = wordsOf(question)
  const counts = pieces.map(({ text }) => {
    const normal = normalise(text)
    return words.map((word) => normal.split(word, 20).length - 1)
  })
  const rarity = words.map((_, column) =>
    Math.log((1 + pieces.length) / (1 + counts.filter((row) => row[column]).length)),
  )
  const scores = counts.map((row) =>
    row.reduce((sum, count, column) => sum + Math.log1p(count) * (rarity[column] ?? 0), 0),
  )
  const score = ({ number }: Piece): number => scores[number - 1] ?? 0
  return pieces
    .toSorted((a, b) => score(b) - score(a) || b.number - a.number)
    .slice(0, most)
    .sort((a, b) => a.number - b.number)
}

/** The same filtered text, a page at a time, for when no model can read it. */
export function filteredText({ caller, id, toolLimit, cursor }: Request & { cursor?: string }): Promise<Reading> {
  return readAs(caller, ({ store }) =>
    transcriptPage(store, requireSession(store, id), { cursor, limit: Infinity }, toolLimit),
  )
}
