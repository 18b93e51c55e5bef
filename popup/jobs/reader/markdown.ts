// Markdown as blocks of Pango markup. Everything that was text, HTML included, stays text.
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked'
import { escapeMarkup } from '../markup.ts'
import { bounded } from './bounded.ts'
import { type Colour, uncoloured } from './syntax.ts'

export interface Code {
  kind: 'code'
  markup: string
  tone?: 'terminal' | 'added' | 'removed' | 'hunk'
  /** What its Copy button takes. */
  copy?: { what: string; text: string }
  /** Set where it shares a card with the block before: what stands between the two in a copy. */
  joint?: string
  /** The next block shares its card. */
  goesOn?: boolean
}

export type Block =
  | { kind: 'text'; markup: string; joint?: string }
  | Code
  | { kind: 'quote'; blocks: Block[] }
  | { kind: 'item'; marker: string; blocks: Block[]; continued?: boolean }
  | { kind: 'table'; rows: string[][] }
  | { kind: 'rule' }

const HEADING_SIZES = ['150%', '125%', '110%']
const DEEPEST = 8
/** Every block that a link is cut into repeats its address. */
const LONGEST_ADDRESS = 2000
const ENTITIES: Record<string, string> = {
  amp: '&',
  lt: '<',
  gt: '>',
  quot: '"',
  apos: "'",
  nbsp: '\u00a0',
  ndash: '–',
  mdash: '—',
  hellip: '…',
  larr: '←',
  rarr: '→',
  times: '×',
  copy: '©',
}

/** Numbers and the common names; any other stays as it was written. */
function decodeEntities(text: string): string {
  return text.replace(/&(?:#(\d{1,6}|x[\da-f]{1,5})|(\w+));/gi, (whole, code?: string, name = '') => {
    if (code) return String.fromCodePoint(Number(`0${code}`))
    return Object.hasOwn(ENTITIES, name) ? (ENTITIES[name] ?? whole) : whole
  })
}

class Renderer {
  readonly #colour: Colour
  readonly #lineEnd: string

  constructor(colour: Colour, lineEnd: string) {
    this.#colour = colour
    this.#lineEnd = lineEnd
  }

  blocks(tokens: Token[], depth: number): Block[] {
    return tokens.flatMap((token) => this.#block(token as MarkedToken, depth))
  }

  #block(token: MarkedToken, depth: number): Block[] {
    if (depth > DEEPEST) return [{ kind: 'text', markup: escapeMarkup(token.raw) }]
    switch (token.type) {
      case 'space':
      case 'checkbox':
        return []
      case 'hr':
        return [{ kind: 'rule' }]
      case 'code': {
        const markup = this.#colour(token.text, /^\w*/.exec(token.lang ?? '')?.[0] ?? '')
        return [{ kind: 'code', markup, copy: { what: 'code', text: token.text } }]
      }
      case 'heading': {
        const size = HEADING_SIZES[token.depth - 1] ?? '100%'
        return [{ kind: 'text', markup: `<span size="${size}" weight="800">${this.#inline(token.tokens)}</span>` }]
      }
      case 'blockquote':
        return [{ kind: 'quote', blocks: this.blocks(token.tokens, depth + 1) }]
      case 'list':
        return token.items.map((item, index) => ({
          kind: 'item',
          marker: marker(token, item, index),
          blocks: this.blocks(item.tokens, depth + 1),
        }))
      case 'table': {
        const header = token.header.map((cell) => `<b>${this.#inline(cell.tokens)}</b>`)
        const rows = token.rows.map((cells) => cells.map((cell) => this.#inline(cell.tokens)))
        return [{ kind: 'table', rows: [header, ...rows] }]
      }
      default:
        return [{ kind: 'text', markup: this.#span(token, false).trimEnd() }]
    }
  }

  #inline(tokens: Token[], inLink = false): string {
    return tokens.map((token) => this.#span(token as MarkedToken, inLink)).join('')
  }

  #span(token: MarkedToken, inLink: boolean): string {
    switch (token.type) {
      case 'paragraph':
      case 'text':
        if (token.tokens) return this.#inline(token.tokens, inLink)
        return escapeMarkup(decodeEntities(token.text.replaceAll('\n', this.#lineEnd)))
      case 'strong':
        return `<b>${this.#inline(token.tokens, inLink)}</b>`
      case 'em':
        return `<i>${this.#inline(token.tokens, inLink)}</i>`
      case 'del':
        return `<s>${this.#inline(token.tokens, inLink)}</s>`
      case 'codespan':
        return `<span face="monospace" size="88%" bgcolor="#888888" bgalpha="16%">${escapeMarkup(token.text)}</span>`
      case 'escape':
        return escapeMarkup(token.text)
      case 'br':
        return '\n'
      case 'checkbox':
        return ''
      case 'link': {
        const text = this.#inline(token.tokens, true)
        // A model wrote the address, so only the web may be opened, and the tooltip says where it leads.
        if (inLink || token.href.length > LONGEST_ADDRESS || !/^https?:\/\//i.test(token.href)) return text
        const address = escapeMarkup(token.href)
        return `<a href="${address}" title="${escapeMarkup(address)}">${text}</a>`
      }
      default:
        return escapeMarkup(token.raw)
    }
  }
}

function marker(list: Tokens.List, item: Tokens.ListItem, index: number): string {
  if (item.task) return item.checked ? '☑' : '☐'
  return list.ordered ? `${Number(list.start) + index}.` : '•'
}

/** A reply means the line ends within its paragraphs. For a file that was wrapped to a width, `lineEnd` is a space. */
export function markdownBlocks(markdown: string, colour: Colour = uncoloured, lineEnd = '\n'): Block[] {
  try {
    return new Renderer(colour, lineEnd).blocks(Lexer.lex(markdown), 0).flatMap(bounded)
  } catch {
    // The lexer runs out of stack on thousands of nested quotes.
    return bounded({ kind: 'text', markup: escapeMarkup(markdown) })
  }
}
