// Stored text inside a Markdown document: it must show whole, and must not reach beyond its own message.
import { fenced } from '../support/text.ts'

const MARKUP = /[\\`*<[~|$\r]|&#?\w+;|(?<![a-z\d])_|_(?![a-z\d])/i
const SIMPLE_CODE = /(?<!\S)`[^`<\n\r]+`(?!`)/g
const BLOCK_SYNTAX = /^(?:[ \t#>+=:-]|\d+[.)])|[^\n]\n[^\n]/m

/** Text as it was typed: bare where Markdown would leave it alone, and otherwise in a code block. */
export function literal(text: string): string {
  return BLOCK_SYNTAX.test(text) || MARKUP.test(text.replace(SIMPLE_CODE, 'code')) ? fenced(text, 'text') : text
}

const NEEDS_CARE = /[<·]|```|~~~|!\[|\]:/
const FENCE_OPENER = /^( *(?:(?:[-+*]|\d{1,9}[.)]) )?)(`{3,}(?=[^`]*$)|~{3,})/
/** A fence in a quote or a nested list, or after a tab, where renderers differ on where it ends. */
const ODD_FENCE = /^[\s>+*\d.)-]*(?:```+[^`]*$|~~~)/
const TABLE_RULE = /^[ \t>|:]*-[ \t|:-]*$/m

/**
 * A model's Markdown, still Markdown, but with its code blocks closed and with HTML, remote images and link
 * definitions shown as text. Where its structure is in doubt, all of it goes in a code block.
 */
export function contained(markdown: string): string {
  if (!NEEDS_CARE.test(markdown)) return markdown
  const lines = markdown.split(/\r\n?|\n/)
  const hasTable = TABLE_RULE.test(markdown)
  const result: string[] = []

  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? ''
    const [, lead = '', fence] = FENCE_OPENER.exec(line) ?? []
    if (fence === undefined) {
      if (ODD_FENCE.test(line)) return fenced(markdown, 'markdown')
      result.push(inert(line, hasTable))
      continue
    }

    const end = fenceEnd(lines, index, lead.length, fence)
    if (end === undefined) return fenced(markdown, 'markdown')
    // Straight after a line of text, an indented fence could be read as more of that text.
    if (/^ {4}|\d/.test(lead) && result.at(-1)?.trim()) result.push('')
    result.push(lines.slice(index, end).join('\n'), lines[end] ?? ' '.repeat(lead.length) + fence)
    index = end
  }
  return result.join('\n')
}

/** The line that closes a code block; past the last if none does; undefined if that depends on the list it is in. */
function fenceEnd(lines: string[], start: number, indent: number, fence: string): number | undefined {
  for (let index = start + 1; index < lines.length; index++) {
    const line = lines[index] ?? ''
    const depth = line.search(/[^ ]/)
    if (depth < 0) continue
    if (depth < indent) return undefined
    const content = line.trim()
    if (!content.startsWith(fence) || !/^[`~]+$/.test(content)) continue
    const exact = content === fence.charAt(0).repeat(content.length) && /^ *[`~]+ *$/.test(line)
    if (exact && (depth === indent || (indent === 0 && depth < 4))) return index
    if (!exact || indent > 0) return undefined
  }
  return lines.length
}

const INLINE = /\\[!-/:-@[-`{-~]|(`+)(?!`)(?:(.{1,2000}?)(?<!`)\1(?!`))?|<https?:[^\s<>`|]*>|<(?=[a-z/!?])|!(?=\[)/gis
/** An entity, since a bare web address before it would swallow a backslash. */
const ESCAPES: Record<string, string> = { '<': '&lt;', '\\<': '&lt;', '!': '\\!' }
const ACTIVE = /<[a-z/!?]|!\[/i
const LINK_DEFINITION = /^([\s>+*\d.)-]*)(?=\[(?:\\.|[^\]\\]){0,999}(?:\]:|$))/
const OUR_HEADING = /^(?=\s*#+ (?:User|Assistant|Shell|Compaction) ·)\s*/

function inert(line: string, hasTable: boolean): string {
  // A link's address or a table's cell can end in the middle of what looks like a code span.
  const inTable = hasTable && line.includes('|')
  const active = ACTIVE.test(line)
  const linkStart = line.search(/\]\(|:\/\/|www\./)
  const escaped = line.replace(
    INLINE,
    (found: string, ticks: string | undefined, code: string | undefined, at: number) => {
      if (ticks === undefined) return ESCAPES[found] ?? found
      const doubtful = (linkStart >= 0 && linkStart < at) || (inTable && found.includes('|'))
      if (code !== undefined && !(doubtful && active)) return found
      return found.replace(/[\\`<!]/g, (character) => ESCAPES[character] ?? `\\${character}`)
    },
  )
  return escaped.replace(LINK_DEFINITION, '$1\\').replace(OUR_HEADING, '\\')
}
