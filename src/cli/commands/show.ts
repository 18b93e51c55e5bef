import { markedHeading } from '../../model/part-text.ts'
import { renderText } from '../../reports/document/text.ts'
import { briefSessionDocument } from '../../reports/session/document.ts'
import { sessionStats } from '../../reports/session/stats.ts'
import { formatCount, formatTime } from '../../support/format.ts'
import { oneLine, printable } from '../../support/text.ts'
import { type ListedMessage, listMessages } from '../../transcript/message-list.ts'
import { defineCommand, RAW_OPTION } from '../command.ts'
import { displayWidth } from '../table.ts'

const RECENT = 10

function entry({ id, role, created, reverted, queued, text }: ListedMessage): string {
  const heading = `  ${oneLine(id)}  ${markedHeading(role, { queued }, reverted)}  ${formatTime(created)}`
  return text ? `${heading}\n${printable(text).replace(/^(?=.)/gm, '    ')}` : heading
}

function conversation(messages: ListedMessage[], total: number): string {
  const count =
    messages.length < total
      ? `the last ${messages.length} of ${formatCount(total)}; --all prints every one`
      : formatCount(total)
  return `Messages (${count})\n${messages.map(entry).join('\n\n')}`.trimEnd()
}

export default defineCommand({
  usage: ['ID [--all]'],
  summary: `Show a session: what it is, its todos and counts, and its last ${RECENT} messages.`,
  arity: [1, 1],
  options: { all: { help: 'Print every message, oldest first' }, ...RAW_OPTION },
  async run({ store, args: [id = ''], options, task, output }) {
    const session = await sessionStats({ store, id }, task)
    const messages = await listMessages({ store, id, limit: options.all ? Infinity : RECENT, raw: options.raw })
    output({ session, messages }, () =>
      [
        renderText(briefSessionDocument(session), displayWidth),
        conversation(messages, session.messages + session.queued),
      ].join('\n\n'),
    )
  },
})
