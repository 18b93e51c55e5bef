import type { Message, Part } from '../../model/message.ts'
import { guarded, labelledPart, markedHeading } from '../../model/part-text.ts'
import { findMovedOutput, readMovedOutput } from '../../opencode/messages/moved-output.ts'
import { findSession, requireSession } from '../../opencode/sessions/lookup.ts'
import { UserError } from '../../support/errors.ts'
import { formatCount, formatTime } from '../../support/format.ts'
import { requireMessage } from '../../transcript/message-list.ts'
import type { Caller } from '../call.ts'
import type { Arguments } from '../definitions.ts'
import { sessionLine } from './list.ts'
import { joinLines, quotedPage, type Reading } from './reply.ts'
import { readAs } from './scope.ts'

function fullText(part: Part, message: Message, dereference: boolean): string {
  if (part.type !== 'tool') return labelledPart(part)
  const moved = findMovedOutput(part, message)
  if (!moved) return labelledPart(part, { cutByHost: '[the host cut this output, and kept no copy]' })
  if (dereference) return labelledPart({ ...part, output: readMovedOutput(moved) }, { cutByHost: '' })
  const cutByHost = '[the host cut this output; dereference_output_path true reads all of it]'
  return labelledPart({ ...part, metadata: { ...part.metadata, truncated: true } }, { cutByHost })
}

export function getPart({
  caller,
  id,
  offset = 0,
  dereference_output_path: dereference = false,
}: Arguments<'get_part'> & { caller: Caller }): Promise<Reading> {
  return readAs(caller, ({ store }) => {
    if (findSession(store, id))
      throw new UserError(`${id} is a session; read it with read_transcript, or list its parts with inspect.`)
    const message = requireMessage(store, id)
    const isWhole = message.id === id
    const parts = message.parts.filter((part) => isWhole || part.id === id)
    const session = requireSession(store, message.sessionId)
    const bodies = parts.map((part) => (isWhole ? `## ${part.id}\n` : '') + fullText(part, message, dereference))
    const text = joinLines(...bodies, isWhole && message.error !== null && `[error] ${guarded(message.error)}`)
    const heading = `${id} · ${markedHeading(message.role, message)} · ${formatTime(message.created)} · ${formatCount(text.length)} characters`
    const page = quotedPage(text, offset, (end) => `For the rest, call again with offset ${end}.`)
    return { text: joinLines(sessionLine(session), heading, page), sessions: [session] }
  })
}
