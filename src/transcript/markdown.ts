import type { Session } from '../model/session.ts'
import { asBuffer } from '../opencode/export/stored-json.ts'
import { attachmentBytes, readMessages, readOutline } from '../opencode/messages/conversation.ts'
import { editFile } from '../opencode/redaction/edit-data.ts'
import { ownCost } from '../opencode/sessions/cost.ts'
import { findSession } from '../opencode/sessions/lookup.ts'
import { family } from '../opencode/sessions/tree.ts'
import type { Store } from '../opencode/store.ts'
import { formatCost, formatTime, plural } from '../support/format.ts'
import { maskData } from '../support/secrets.ts'
import { oneLine } from '../support/text.ts'
import type { ImageFolder } from './images.ts'
import type { Mask } from './masking.ts'
import { heading, inline, messageBlocks, type Surroundings, speaker } from './message-markdown.ts'

export interface MarkdownOptions {
  reasoning: boolean
  mask?: Pick<Mask, 'text'>
  /** Without it, attachments are only named. */
  images?: ImageFolder
  onMessage(): void
  onProblem(description: string): void
}

type Shown = (stored: string) => string

const anchor = (id: string): string => id.replace(/[^\w-]/g, '-')
const link = ({ id, label }: Session, shown: Shown): string => `[${inline(shown(label))}](#${anchor(id)})`

function code(text: string): string {
  const line = oneLine(text, Infinity)
  return line === '' || line.includes('`') ? inline(line) : `\`${line}\``
}

/** A session's transcript in pieces: its own conversation, then that of each sub-agent. The first member is the session. */
export function* transcriptMarkdown(store: Store, members: Session[], options: MarkdownOptions): Generator<string> {
  const sessions = new Map(members.map((session) => [session.id, session]))
  const { mask } = options
  const shown: Shown = mask?.text ?? ((stored) => stored)
  const around: Surroundings = {
    reasoning: options.reasoning,
    masked: mask !== undefined,
    problem: options.onProblem,
    attach(attachment) {
      const stored = attachmentBytes(store, attachment)
      const bytes = stored && mask ? editFile(asBuffer(stored), mask) : stored
      return bytes && { path: options.images?.add(attachment, bytes) ?? null, bytes: bytes.length }
    },
    subagentLink(id) {
      // A fork's calls were copied from its source, whose sub-agents then join the end of the document.
      const outsider = sessions.has(id) ? undefined : findSession(store, id)
      for (const { session } of outsider ? family(store, outsider) : []) sessions.set(session.id, session)
      const session = sessions.get(id)
      return session && link(session, shown)
    },
  }

  for (const session of sessions.values()) {
    const isTop = session.id === members[0]?.id
    const title = inline(shown(session.title ?? session.label))
    const target = `<a id="${anchor(session.id)}"></a>`
    yield isTop ? `# ${title}\n\n` : `---\n\n# Sub-agent: ${title}\n\n`
    if (!isTop || members.length > 1) yield `${target}\n\n`
    yield `${facts(store, session, isTop ? members : [session], sessions.get(session.parentId ?? ''), shown)}\n\n`
    for (const block of conversation(store, session, around, options)) {
      yield block
      yield '\n\n'
    }
  }
}

function facts(store: Store, session: Session, members: Session[], parent: Session | undefined, shown: Shown): string {
  const total = ownCost(
    store,
    members.map(({ id }) => id),
  )
  const withSubagents = ` (${formatCost(total)} with ${plural(members.length - 1, 'sub-agent')})`
  const rows = {
    Session: code(session.id),
    'Started by': parent ? link(parent, shown) : session.parentId && code(session.parentId),
    Directory: code(shown(session.directory)),
    Created: formatTime(session.created),
    Updated: formatTime(session.updated),
    Archived: session.archived !== null && formatTime(session.archived),
    Models: store.reader.modelsUsed(session.id).map(code).join(', '),
    Cost: formatCost(ownCost(store, [session.id])) + (members.length > 1 ? withSubagents : ''),
  }
  return Object.entries(rows)
    .flatMap(([name, value]) => (value ? `- **${name}:** ${value}` : []))
    .join('\n')
}

/** Its content is masked once it has been decoded. */
const IS_ATTACHMENT = /^data:[\w.+/-]*;base64,[\w+/=]*$/

function* conversation(
  store: Store,
  { id }: Session,
  around: Surroundings,
  { onMessage, mask }: MarkdownOptions,
): Generator<string> {
  const { ids, revertedFrom } = readOutline(store, id)
  if (ids.length === 0) yield '*No messages.*'

  let inQueue = false
  for (const reverted of [false, true]) {
    const section = reverted ? ids.slice(revertedFrom) : ids.slice(0, revertedFrom)
    if (reverted && section.length > 0) yield '> **Reverted:** the messages from here on were undone in OpenCode.'
    let previous: { name: string | null; error: string | null } = { name: null, error: null }
    for (const stored of readMessages(store, section)) {
      const message = mask
        ? maskData(stored, (value) => (IS_ATTACHMENT.test(value) ? value : mask.text(value)))
        : stored
      if (!message.queued) onMessage()
      else if (!inQueue) yield '> **Queued:** the messages from here on have not been handed to the model yet.'
      inQueue = message.queued
      const name = speaker(message)
      // The steps of one reply share a heading, and the end of a turn does not repeat its error.
      const continues = message.role === 'assistant' && name === previous.name
      if (message.role === 'idle' && message.error === previous.error) message.error = null
      if (name !== null && !continues) yield heading(name, message, reverted)
      yield* messageBlocks(message, around)
      previous = { name, error: message.error }
    }
  }
}
