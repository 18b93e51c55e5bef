// Colours for code. The library is loaded when the first block of code is shown.
import { createRequire } from 'node:module'
import { printable } from '../../../src/support/text.ts'
import { escapeMarkup } from '../markup.ts'

/** Turns code into markup. `language` is a name, or a file's extension. */
export type Colour = (code: string, language: string) => string

/** What a `<span class>` in markup may name. The widgets put the theme's colour in its place. */
export type Ink = 'keyword' | 'string' | 'constant' | 'name' | 'comment'

interface Highlighter {
  getLanguage(name: string): unknown
  registerLanguage(name: string, grammar: unknown): void
  highlight(code: string, options: { language: string; ignoreIllegals: boolean }): { value: string }
}

const SCOPES: Record<Ink, string[]> = {
  keyword: ['keyword', 'doctag', 'name', 'selector-tag', 'template-tag', 'deletion'],
  string: ['string', 'regexp', 'addition', 'link'],
  constant: ['number', 'literal', 'symbol', 'meta', 'variable', 'bullet', 'template-variable'],
  name: ['title', 'type', 'built_in', 'attr', 'attribute', 'section', 'selector-class', 'selector-id'],
  comment: ['comment', 'quote'],
}
const INKS = new Map(Object.entries(SCOPES).flatMap(([ink, scopes]) => scopes.map((scope) => [scope, ink])))

/** Grammars beyond the library's common ones, and names that it does not know. */
const GRAMMARS = new Map([
  ...['elixir', 'dart', 'dockerfile', 'nix', 'scala', 'haskell', 'powershell'].map((name) => [name, name] as const),
  ...Object.entries({ ex: 'elixir', exs: 'elixir', hs: 'haskell', svelte: 'xml', vue: 'xml', shell: 'bash' }),
])
const ESCAPED: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&#x27;': "'" }
/** Some grammars take time that grows with the square of a line's length. */
const ENDLESS_LINE = /^.{600}/m

const load = createRequire(import.meta.url)

export const uncoloured: Colour = (code) => escapeMarkup(code)

export const coloured: Colour = (code, named) => {
  if (!named || ENDLESS_LINE.test(code)) return escapeMarkup(code)
  const extra = GRAMMARS.get(named.toLowerCase())
  const language = extra ?? named
  try {
    const library: Highlighter = load('highlight.js/lib/common')
    if (extra && !library.getLanguage(extra))
      library.registerLanguage(extra, load(`highlight.js/lib/languages/${extra}`))
    if (!library.getLanguage(language)) return escapeMarkup(code)
    const html = library.highlight(printable(code), { language, ignoreIllegals: true }).value
    return html.replace(/<span class="(?:hljs-)?([\w-]*)[^>]*>|&[#\w]+;/g, (token, scope?: string) => {
      if (scope === undefined) return escapeMarkup(ESCAPED[token] ?? token)
      return INKS.has(scope) ? `<span class="${INKS.get(scope)}">` : '<span>'
    })
  } catch {
    // Code without colours is better than no conversation.
    return escapeMarkup(code)
  }
}
