// What the reader shows for each part of a message.
import type { Attachment, Message, Part, Role } from '../../../src/model/message.ts'
import { inputText } from '../../../src/model/part-text.ts'
import { attachmentBytes } from '../../../src/opencode/messages/conversation.ts'
import type { Store } from '../../../src/opencode/store.ts'
import { formatCount } from '../../../src/support/format.ts'
import { oneLine } from '../../../src/support/text.ts'
import { escapeMarkup } from '../markup.ts'
import { bounded } from './bounded.ts'
import { cut, LONGEST_TEXT, type Style, verbatim } from './cutting.ts'
import { markdownBlocks } from './markdown.ts'
import { fold, type Nested, type Piece, remark } from './rows.ts'
import { failure, toolFold } from './tools.ts'

const MOST_PARTS = 200
const LARGEST_IMAGE = 20_000_000
const FOLDED_ROLES: Partial<Record<Role, string>> = { compaction: 'Summary of earlier messages', note: 'Note' }
const [OPENS_REMINDER, CLOSES_REMINDER] = ['<system-reminder>', '</system-reminder>']

/** Parts what the user typed from the reminders that the host put before or after it. */
function withoutReminders(text: string): { typed: string; reminders: string[] } {
  const reminders: string[] = []
  let typed = text
  while (typed.trimStart().startsWith(OPENS_REMINDER) && typed.includes(CLOSES_REMINDER) && reminders.length < 20) {
    const end = typed.indexOf(CLOSES_REMINDER)
    reminders.push(typed.slice(typed.indexOf(OPENS_REMINDER) + OPENS_REMINDER.length, end))
    typed = typed.slice(end + CLOSES_REMINDER.length).trimStart()
  }
  const last = typed.lastIndexOf(`\n${OPENS_REMINDER}`)
  if (last >= 0 && typed.trimEnd().endsWith(CLOSES_REMINDER)) {
    reminders.push(typed.trimEnd().slice(last + 1 + OPENS_REMINDER.length, -CLOSES_REMINDER.length))
    typed = typed.slice(0, last)
  }
  return { typed: typed.trimEnd(), reminders }
}

/** What the user typed, or the model said, without what the host added. */
export function saidIn({ role, parts }: Message): string {
  const texts = parts.flatMap((part) => (part.type === 'text' && !part.synthetic ? part.text : []))
  return texts.flatMap((text) => (role === 'user' ? withoutReminders(text).typed : text) || []).join('\n\n')
}

/** Everything in a part that may be shown, as it is stored. */
export function storedTexts(part: Part): string[] {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return [part.text]
    case 'tool':
      return [inputText(part.input ?? ''), part.output, part.error ?? ''].filter(Boolean)
    case 'file':
      return [part.name ?? part.mime]
    case 'other':
      return [inputText(part.data)]
    case 'unreadable':
      return [part.problem]
    case 'marker':
      return []
  }
}

export class PieceMaker {
  readonly #store: Store
  readonly #directory: string
  readonly #style: Style

  constructor(store: Store, directory: string, style: Style) {
    this.#store = store
    this.#directory = directory
    this.#style = style
  }

  message({ role, parts, error }: Message): Nested[] {
    const pieces = parts.slice(0, MOST_PARTS).flatMap((part) => this.#part(part, role))
    const matches = (part: Part): boolean => storedTexts(part).some((text) => this.#style.match(text, 1).length > 0)
    const found = parts.slice(MOST_PARTS).filter(matches).slice(0, MOST_PARTS)
    const left = parts.length - MOST_PARTS - found.length
    if (left > 0) pieces.push(remark(`${formatCount(left)} more parts are in Transcript.md.`))
    return [...pieces, ...found.flatMap((part) => this.#part(part, role)), ...failure(error)]
  }

  #part(part: Part, role: Role): Nested[] {
    switch (part.type) {
      case 'text': {
        if (role === 'switch') return [remark(escapeMarkup(oneLine(part.text, 1000)))]
        const title = FOLDED_ROLES[role] ?? (part.synthetic ? FOLDED_ROLES.note : undefined)
        if (role !== 'user' && title !== FOLDED_ROLES.note)
          return title ? this.#folded(title, part.text) : this.#prose(part.text)
        const { typed, reminders } = withoutReminders(part.text)
        const own = title ? this.#folded(title, typed) : this.#prompt(typed)
        return [...own, ...reminders.flatMap((reminder) => this.#folded('Reminder', reminder))]
      }
      case 'reasoning':
        return this.#folded('Reasoning', part.text, 'opencode-session transcript --reasoning')
      case 'file':
        return [this.#attachment(part)]
      case 'tool':
        return [
          toolFold(part, this.#directory, this.#style, role === 'shell'),
          ...part.attachments.map((attachment) => this.#attachment(attachment)),
        ]
      case 'other': {
        const text = inputText(part.data)
        return text.trim() ? [fold(oneLine(part.kind), text, verbatim(text, this.#style, 'data'))] : []
      }
      case 'unreadable':
        return failure(part.problem)
      case 'marker':
        return []
    }
  }

  #folded(title: string, text: string, whole?: string): Nested[] {
    return text.trim() ? [fold(title, text.slice(0, 2000).replaceAll('**', ''), this.#prose(text, whole))] : []
  }

  /** People type paths and code, not Markdown, so a prompt is shown as it is. */
  #prompt(text: string): Nested[] {
    const literal = (shown: string): Piece[] => bounded({ kind: 'text', markup: escapeMarkup(shown) })
    const [start, ...rest] = text.trim() ? cut(text, LONGEST_TEXT, this.#style, literal) : []
    if (!start || rest.length === 0) return start ? [start] : []
    return [start, fold('Rest of the prompt', `${formatCount(text.length)} characters in all`, rest)]
  }

  #prose(text: string, whole?: string): Piece[] {
    return cut(text, LONGEST_TEXT, this.#style, (shown) => markdownBlocks(shown, this.#style.colour), whole)
  }

  #attachment(attachment: Attachment): Piece {
    const name = oneLine(attachment.name ?? attachment.mime)
    const bytes = attachment.mime.startsWith('image/') ? attachmentBytes(this.#store, attachment) : undefined
    // Copied, since a small Buffer is a view of a shared pool that would be sent along whole.
    if (bytes && bytes.length <= LARGEST_IMAGE) return { kind: 'image', name, bytes: new Uint8Array(bytes) }
    return remark(`Attached: ${escapeMarkup(name)}`)
  }
}
