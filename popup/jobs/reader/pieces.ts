// What the preview shows for each part of a message.

import type { Attachment, Message, Part, Role, ToolCall } from '../../../src/model/message.ts'
import { attachmentBytes } from '../../../src/opencode/messages/conversation.ts'
import type { Store } from '../../../src/opencode/store.ts'
import { formatCount } from '../../../src/support/format.ts'
import { fields } from '../../../src/support/narrow.ts'
import { oneLine, truncate } from '../../../src/support/text.ts'
import { toolSummary } from '../../../src/transcript/tool-summary.ts'
import { bounded } from './bounded.ts'
import { highlighter } from './highlight.ts'
import { type Block, type Escape, markdownBlocks } from './markdown.ts'

export type Piece =
  | Block
  | { kind: 'fold'; title: string; detail: string; failed: boolean; open: boolean; pieces: Piece[] }
  | { kind: 'image'; name: string; bytes: Uint8Array }
  | { kind: 'remark'; text: string; failed: boolean }

const LONGEST_TEXT = 24_000
const LONGEST_OUTPUT = 6000
const MOST_PARTS = 200
const LARGEST_IMAGE = 20_000_000

const FOLDED_ROLES: Partial<Record<Role, string>> = { compaction: 'Summary of earlier messages', note: 'Note' }

const remark = (text: string, failed = false): Piece => ({ kind: 'remark', text: oneLine(text, 1000), failed })
const asText = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? ''))

export class PieceMaker {
  readonly #store: Store
  readonly #escape: Escape
  readonly #firstMatch: (text: string) => number

  constructor(store: Store, query: string) {
    this.#store = store
    ;({ escape: this.#escape, firstMatch: this.#firstMatch } = highlighter(query))
  }

  message({ role, parts, error }: Message, hit: boolean): Piece[] {
    const pieces = parts.slice(0, MOST_PARTS).flatMap((part) => this.#part(part, role, hit))
    if (parts.length > MOST_PARTS) pieces.push(remark(`${parts.length - MOST_PARTS} more parts are in Transcript.md.`))
    if (error) pieces.push(remark(error, true))
    return pieces
  }

  #part(part: Part, role: Role, hit: boolean): Piece[] {
    const folded = (title: string, text: string, pieces: Piece[]): Piece[] => {
      const open = hit && this.#firstMatch(text) >= 0
      return text.trim() ? [{ kind: 'fold', title, detail: oneLine(text, 160), failed: false, open, pieces }] : []
    }
    switch (part.type) {
      case 'text': {
        if (role === 'switch') return [remark(part.text)]
        const title = FOLDED_ROLES[role] ?? (part.synthetic ? FOLDED_ROLES.note : undefined)
        if (title) return folded(title, part.text, this.#prose(part.text))
        return role === 'user' ? this.#prompt(part.text, hit) : this.#prose(part.text)
      }
      case 'reasoning':
        return folded('Reasoning', part.text, this.#prose(part.text, 'opencode-session transcript --reasoning'))
      case 'file':
        return [this.#attachment(part)]
      case 'tool':
        return this.#tool(part, hit)
      case 'other':
        return folded(oneLine(part.kind), asText(part.data), this.#code(asText(part.data)))
      case 'unreadable':
        return [remark(part.problem, true)]
      case 'marker':
        return []
    }
  }

  /** Long text is cut to its start, or to the stretch around what was searched for. */
  #cut(text: string, limit: number, render: (text: string) => Piece[], whole = 'Transcript.md'): Piece[] {
    if (text.length <= limit) return render(text)
    const match = this.#firstMatch(text)
    const start = match < limit - 200 ? 0 : match - 200
    const shown = `${start > 0 ? '…' : ''}${truncate(text.slice(start), limit)}`
    const note = `Cut to ${formatCount(shown.length)} of ${formatCount(text.length)} characters; ${whole} has them all.`
    return [...render(shown), remark(note)]
  }

  /** People type paths and code, not Markdown, so a prompt is shown as it is. */
  #prompt(text: string, hit: boolean): Piece[] {
    const literal = (shown: string): Piece[] => bounded({ kind: 'text', markup: this.#escape(shown) })
    const [start, ...pieces] = text.trim() ? this.#cut(text.trimEnd(), LONGEST_TEXT, literal) : []
    if (!start || pieces.length === 0) return start ? [start] : []
    const detail = `${formatCount(text.length)} characters in all`
    return [start, { kind: 'fold', title: 'Rest of the prompt', detail, failed: false, open: hit, pieces }]
  }

  #prose(text: string, whole?: string): Piece[] {
    return this.#cut(text, LONGEST_TEXT, (shown) => markdownBlocks(shown, this.#escape), whole)
  }

  #code(text: string): Piece[] {
    if (!text.trim()) return []
    return this.#cut(text.trimEnd(), LONGEST_OUTPUT, (shown) => bounded({ kind: 'code', markup: this.#escape(shown) }))
  }

  #attachment(attachment: Attachment): Piece {
    const name = oneLine(attachment.name ?? attachment.mime)
    const bytes = attachment.mime.startsWith('image/') ? attachmentBytes(this.#store, attachment) : undefined
    // Copied, since a small Buffer is a view of a shared pool that would be sent along whole.
    if (bytes && bytes.length <= LARGEST_IMAGE) return { kind: 'image', name, bytes: new Uint8Array(bytes) }
    return remark(`Attached: ${name}`)
  }

  #tool(call: ToolCall, hit: boolean): Piece[] {
    const title = oneLine(call.name, 60) || 'tool'
    const given = fields(call.input)
    const named = Object.entries(given).map(([name, value]) => `${name}: ${asText(value)}`)
    const input = named.length > 0 ? named.join('\n') : typeof call.input === 'string' ? call.input : ''
    const pieces = [...this.#code(input), ...this.#code(call.output), ...(call.error ? [remark(call.error, true)] : [])]
    return [
      {
        kind: 'fold',
        title,
        detail: toolSummary(call).slice(title.length).replace(/^:? /, ''),
        failed: call.status === 'error',
        open: hit && this.#firstMatch(`${input}\n${call.error}`) >= 0,
        pieces: pieces.length > 0 ? pieces : [remark('No input or output.')],
      },
      ...call.attachments.map((attachment) => this.#attachment(attachment)),
    ]
  }
}
