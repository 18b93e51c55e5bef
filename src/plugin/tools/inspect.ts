import type { Message } from '../../model/message.ts'
import { guarded, markedHeading, partKind, partText } from '../../model/part-text.ts'
import type { Session } from '../../model/session.ts'
import { readOutline } from '../../opencode/messages/conversation.ts'
import { childSessions, requireSession } from '../../opencode/sessions/lookup.ts'
import type { Store } from '../../opencode/store.ts'
import { renderText } from '../../reports/document/text.ts'
import { sessionDocument } from '../../reports/session/document.ts'
import { sessionStats } from '../../reports/session/stats.ts'
import { formatTime } from '../../support/format.ts'
import { maskData, maskSecrets } from '../../support/secrets.ts'
import type { Task } from '../../support/task.ts'
import { oneLine } from '../../support/text.ts'
import type { Caller } from '../call.ts'
import type { Arguments } from '../definitions.ts'
import { sessionLine } from './list.ts'
import { joinLines, moreAt, Page, parseCursor, QUOTE_NOTICE, quotedPage, type Reading } from './reply.ts'
import { readAs } from './scope.ts'

const EXCERPT = 100

export function inspect(
  { caller, session_id: id, view, cursor }: Arguments<'inspect'> & { caller: Caller },
  task: Task,
): Promise<Reading> {
  return readAs(caller, async ({ store }) => {
    const session = requireSession(store, id)
    if (view === 'timeline') return { text: timeline(store, session, cursor), sessions: [session] }

    const children = childSessions(store, id)
    const summary = joinLines(
      renderText(sessionDocument(maskData(await sessionStats({ store: store.path, id }, task)))),
      children.length > 0 && '\nSub-agents',
      children.map((child) => `  ${sessionLine(child)}`).join('\n'),
    )
    return { text: quotedPage(maskSecrets(summary), parseCursor(cursor).position), sessions: [session, ...children] }
  })
}

function timelineLines(message: Message, reverted: boolean): string[] {
  const line = (id: string, kind: string, text: string): string => {
    const head = `${id} ${formatTime(message.created)} ${markedHeading(message.role, message, reverted)} ${kind}`
    return `> ${oneLine(head, 250)}${text && `: ${oneLine(text.slice(0, 40 * EXCERPT), EXCERPT)}`}`
  }
  const lines = message.parts.map((part) =>
    line(part.id, part.type === 'tool' ? `${part.name} (${part.status})` : partKind(part), partText(part)),
  )
  return message.error ? [...lines, line(message.id, 'error', guarded(message.error))] : lines
}

function timeline(store: Store, session: Session, cursor: string | undefined): string {
  const { ids, revertedFrom } = readOutline(store, session.id)
  const { position, offset } = parseCursor(cursor)
  const page = new Page()
  const reply = (last: string): string => joinLines(sessionLine(session), QUOTE_NOTICE, page.toString(), last)

  for (let index = Math.max(0, position); index < ids.length; index++) {
    const message = store.reader.message(ids[index] ?? '')
    const lines = message ? timelineLines(message, index >= revertedFrom) : []
    for (let part = index === position ? offset : 0; part < lines.length; part++) {
      if (!page.add(lines[part] ?? '')) return reply(moreAt(`${index}:${part}`))
    }
  }
  return reply('End of the session.')
}
