// Whether one store holds all that was said in a session of another.

import type { Attachment, Message, Part } from '../../model/message.ts'
import { number, text } from '../../support/narrow.ts'
import { REDACTED } from '../../support/secrets/fingerprints.ts'
import { hasLastMessageOf, messagesAsIn } from '../convert/migration.ts'
import { internals } from '../internals.ts'
import { messageIdsBetween } from '../sessions/activity.ts'
import { hasSession } from '../sessions/lookup.ts'
import type { Store } from '../store.ts'
import { hasVersion, inlineBytes, readMessages } from './conversation.ts'

export interface CoverOptions {
  /** Gives the id that a session or message has in the holder, where that has it as a copy. */
  renamed?: (id: string) => string
  /** Takes a message of the same id, size and time of change for the same, unread. Not for deciding what may go. */
  quick?: boolean
}

/** Whether `holder` has the session, and all that was said in it in `source`. */
export function covers(holder: Store, source: Store, id: string, options: CoverOptions = {}): boolean {
  const { renamed = (same) => same, quick } = options
  if (!hasSession(holder, renamed(id))) return false
  // Within one file, the host's own migration gave the newer tables all that came before the end.
  if (internals(source).generation !== internals(holder).generation && (quick || source.path === holder.path))
    return hasLastMessageOf(holder, source, id, renamed)

  const messages = quick ? readMessages(source, differingIds(holder, source, id)) : messagesAsIn(holder, source, id)
  for (const message of messages) {
    if (!holdsMessage(holder, renamed(id), message, renamed(message.id))) return false
  }
  return true
}

function differingIds(holder: Store, source: Store, sessionId: string): string[] {
  const versions = new Map(holder.reader.messageVersions(sessionId).map(({ id, version }) => [id, version]))
  return source.reader.messageVersions(sessionId).flatMap(({ id, version }) => (versions.get(id) === version ? [] : id))
}

/** Whether the session has this message or a later state of it: under `id`, or, as a fork has, at the same time. */
export function holdsMessage(holder: Store, sessionId: string, message: Message, id = message.id): boolean {
  const isAmong = (ids: string[]): boolean =>
    readMessages(holder, ids).some((other) => other.sessionId === sessionId && isLaterState(other, message))
  return (
    !saysSomething(message) ||
    isAmong([id]) ||
    isAmong(messageIdsBetween(holder, sessionId, message.created, message.created + 1))
  )
}

export const saysSomething = (message: Message): boolean => whatWasSaid(message).length > 0

/** Whether `message` says all that `earlier` does, as the same message does once more of it has streamed. */
export function isLaterState(message: Message, earlier: Message): boolean {
  const found = whatWasSaid(message)
  return whatWasSaid(earlier).every((piece) => found.some((other) => startsAlike(other, piece)))
}

/** Like `startsWith`, but what is redacted in either stands for whatever the other has in its place. */
function startsAlike(whole: string, start: string): boolean {
  if (whole.startsWith(start)) return true
  const [[head = '', ...rest], [ownHead = '', ...ownRest]] = [whole.split(REDACTED), start.split(REDACTED)]
  const [tail, ownTail] = [rest.at(-1), ownRest.at(-1)]
  const headsAgree =
    (ownTail !== undefined && head.startsWith(ownHead)) || (tail !== undefined && ownHead.startsWith(head))
  if (!headsAgree) return false
  if (ownTail !== undefined && whole.includes(ownTail, Math.min(head.length, ownHead.length))) return true
  // It must not go on after all that the whole has.
  return tail !== undefined && (start.endsWith(tail) || (ownTail === undefined && !start.includes(tail, head.length)))
}

/** A copy of a session has new ids wherever the original names one of its own. */
const ID = /\b(ses|msg|prt)_[\w-]+/g

function whatWasSaid({ role, parts, bytes }: Message): string[] {
  if (role === 'switch') return []
  const pieces = [role === 'unreadable' ? `${bytes} unreadable bytes` : '', ...parts.flatMap(piecesOf)]
  return pieces.filter((piece) => piece !== '').map((piece) => piece.replace(ID, '$1'))
}

/** An export carries inside it the image that a store names by its hash. */
function fileIdentity({ uri }: Attachment): string {
  const bytes = inlineBytes(uri)
  if (bytes?.includes(REDACTED)) return REDACTED
  return bytes ? `media:${process.getBuiltinModule('node:crypto').hash('sha256', bytes)}` : uri
}

function piecesOf(part: Part): string[] {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return [part.text]
    case 'file':
      return [fileIdentity(part)]
    case 'tool': {
      // An input that is still streaming takes another form once it is whole.
      const input = ['streaming', 'pending'].includes(part.status) ? '' : JSON.stringify(part.input ?? '')
      return [input, part.output, part.error ?? '', ...part.attachments.map(fileIdentity)]
    }
    case 'other':
      return [JSON.stringify(part.data ?? '')]
    case 'unreadable':
      return [part.problem]
    case 'marker':
      return []
  }
}

/** From when on a session's messages are not in `holder` too. Undefined if none of them is there. */
export function divergedAt(holder: Store, source: Store, id: string): number | undefined {
  const messages = internals(source).db.all(
    `SELECT id, time_created FROM ${internals(source).reader.messageTable} WHERE session_id = ? ORDER BY time_created DESC`,
    id,
  )
  const shared = messages.find((row) => hasVersion(holder, { id: text(row.id), updated: 0 }))
  return shared && number(shared.time_created) + 1
}
