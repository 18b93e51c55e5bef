import { nameOf } from '../../model/naming.ts'
import { markedHeading } from '../../model/part-text.ts'
import { requireSession } from '../../opencode/sessions/lookup.ts'
import { withStore } from '../../opencode/store.ts'
import { renderText } from '../../reports/document/text.ts'
import { briefSessionDocument } from '../../reports/session/document.ts'
import { sessionStats } from '../../reports/session/stats.ts'
import { UsageError } from '../../support/errors.ts'
import { formatCount, formatTime } from '../../support/format.ts'
import { oneLine } from '../../support/text.ts'
import { type ListedMessage, listMessages, messagesAround } from '../../transcript/message-list.ts'
import { MESSAGE_OR_PART } from '../arguments.ts'
import { defineCommand, parseCount, RAW_OPTION } from '../command.ts'
import { indented, shortened } from '../excerpts.ts'
import { displayWidth } from '../table.ts'

const RECENT = 10
const CONTEXT = 2

function entry(message: ListedMessage, { marked = false, whole = false }): string {
  const { id, role, created, reverted, text, diffs } = message
  const heading = `${marked ? '>' : ' '} ${oneLine(id)}  ${markedHeading(role, message, reverted)}  ${formatTime(created)}`
  const body = [text, ...diffs.map(({ diff, partId }) => (whole ? diff : shortened(diff, partId)))]
  return [heading, ...body.filter(Boolean).map(indented)].join('\n')
}

function conversation(messages: ListedMessage[], total: number, whole: boolean): string {
  const count =
    messages.length < total
      ? `the last ${messages.length} of ${formatCount(total)}; --all prints every one`
      : formatCount(total)
  return `Messages (${count})\n${messages.map((message) => entry(message, { whole })).join('\n\n')}`.trimEnd()
}

export default defineCommand({
  usage: ['ID [--all]', 'MESSAGE_ID|PART_ID [--context N]'],
  summary: `Show a session's last ${RECENT} messages and its figures, or one place in it with the messages around it.`,
  arity: [1, 1],
  options: {
    all: { help: 'Print every message, oldest first' },
    context: { value: 'N', help: `How many messages to show on each side of a message or part (${CONTEXT})` },
    ...RAW_OPTION,
  },
  async run({ store, args: [id = ''], options, task, output }) {
    const { all = false, raw } = options
    if (MESSAGE_OR_PART.test(id)) {
      const context = all ? Infinity : parseCount('context', options.context, CONTEXT, 0)
      const { sessionId, messageId, messages } = await messagesAround({ store, id, context, raw })
      const session = await withStore(store, (opened) => requireSession(opened, sessionId))
      const entries = messages.map((one) =>
        entry(one, { marked: one.id === messageId, whole: all || one.id === messageId }),
      )
      return output({ session, messageId, messages }, () => [`In ${nameOf(session)}`, ...entries].join('\n\n'))
    }
    if (options.context !== undefined) throw new UsageError('--context goes with the id of a message or a part.')

    const session = await sessionStats({ store, id }, task)
    const messages = await listMessages({ store, id, limit: all ? Infinity : RECENT, raw })
    output({ session, messages }, () => {
      const [title, ...figures] = renderText(briefSessionDocument(session), displayWidth).split('\n\n')
      return [title, conversation(messages, session.messages + session.queued, all), ...figures].join('\n\n')
    })
  },
})
