import type { Message, Part, ToolCall } from '../../model/message.ts'
import { findMovedOutput, readMovedOutput } from '../../opencode/messages/moved-output.ts'
import { findSession, requireSession } from '../../opencode/sessions/lookup.ts'
import { UserError } from '../../support/errors.ts'
import { formatCount, formatTime } from '../../support/format.ts'
import { optionalNumber } from '../../support/narrow.ts'
import { oneLine } from '../../support/text.ts'
import { guarded, guardedInput, guardedJson } from '../../transcript/digest.ts'
import { standing } from '../../transcript/standing.ts'
import type { Caller } from '../call.ts'
import type { Arguments } from '../definitions.ts'
import { sessionLine } from './list.ts'
import { joinLines, quotedPage, type Reading } from './reply.ts'
import { readAs } from './scope.ts'

interface Request {
  message: Message
  dereference: boolean
}

function toolText(call: ToolCall, { message, dereference }: Request): string {
  const moved = findMovedOutput(call, message)
  const output = moved && dereference ? readMovedOutput(moved) : call.output
  const exit = optionalNumber(call.metadata.exit)
  return joinLines(
    `[tool ${call.name}, ${call.status}${exit ? `, exit ${exit}` : ''}] ${guardedInput(call)}`,
    call.childId !== null && `[sub-agent session ${call.childId}]`,
    moved && !dereference && '[the host cut this output; dereference_output_path true reads all of it]',
    !moved && dereference && call.metadata.truncated === true && '[the host cut this output, and kept no copy]',
    output && `[output]\n${guarded(output)}`,
    call.error !== null && `[failed] ${guarded(call.error)}`,
    ...call.attachments.map(({ name, mime }) => `[attached: ${guarded(name ?? mime)}]`),
  )
}

function fullText(part: Part, request: Request): string {
  switch (part.type) {
    case 'text':
      return guarded(part.text)
    case 'reasoning':
      return `[reasoning]\n${guarded(part.text)}`
    case 'tool':
      return toolText(part, request)
    case 'file':
      return `[attached: ${guarded(part.name ?? 'a file')}, ${part.mime}]`
    case 'other':
      return `[${part.kind}] ${guardedJson(part.data)}`
    case 'marker':
      return `[${part.kind}]`
    case 'unreadable':
      return `[${part.problem}]`
  }
}

export function getPart({
  caller,
  id,
  offset = 0,
  dereference_output_path: dereference = false,
}: Arguments<'get_part'> & { caller: Caller }): Promise<Reading> {
  return readAs(caller, ({ store }) => {
    const address = store.reader.locate(id)
    const message = address && store.reader.message(address.messageId)
    const isWhole = message?.id === id
    const parts = message?.parts.filter((part) => isWhole || part.id === id) ?? []
    if (!message || (!isWhole && parts.length === 0)) {
      if (findSession(store, id))
        throw new UserError(`${id} is a session; read it with read_transcript, or list its parts with inspect.`)
      throw new UserError(
        `No part or message has the id "${oneLine(id, 80)}"; take an exact one from search or inspect.`,
      )
    }

    const session = requireSession(store, message.sessionId)
    const request = { message, dereference }
    const bodies = parts.map((part) => (isWhole ? `## ${part.id}\n` : '') + fullText(part, request))
    const text = joinLines(...bodies, isWhole && message.error !== null && `[error] ${guarded(message.error)}`)
    const heading = `${id} · ${message.role}${standing(message.queued, false)} · ${formatTime(message.created)} · ${formatCount(text.length)} characters`
    const page = quotedPage(text, offset, (end) => `For the rest, call again with offset ${end}.`)
    return { text: joinLines(sessionLine(session), heading, page), sessions: [session] }
  })
}
