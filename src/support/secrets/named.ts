// Values that only their name gives away, in the ways that languages and configuration files pair the two.
import {
  isPlaceholder,
  isSecretValue,
  isUpperCase,
  kindOf,
  looksGenerated,
  looksScrambled,
  type Strength,
  strengthOf,
  TELLING,
} from './judge.ts'
import type { Secret } from './rules.ts'

type Span = [start: number, end: number]

interface Name {
  name: string
  strength: Strength
  /** What stands before it on its line. */
  before: string
}

interface Form {
  /** What must stand before the name. */
  before?: RegExp
  /** From the end of the name to the start of the value. */
  link: RegExp
  /** How a value without quotes is read. Without this it needs them. */
  bare?: 'assigned' | 'field' | 'word' | 'element'
}

const FORMS: Form[] = [
  // A name and a value as two fields: Kubernetes, XML settings, property lists, JSON pairs.
  {
    before: /\b(?:name|key)\\*["']?\s*[:=]\s*\\*["']?$/i,
    link: /\\{0,3}["']?,?[\s>+-]{1,80}\\{0,3}["']?value\\{0,3}["']? ?[:=] ?/iy,
    bare: 'field',
  },
  { before: /<key>$/, link: /<\/key>\s{0,80}<string>/y, bare: 'element' },
  {
    before: /<[\w:]*$|<(?:entry|string|property|param|parameter|setting|item) (?:name|key)=\\*["']$/,
    link: /(?:\\?["']| [^<>\n]{1,100})?>(?:<value>|<!\[CDATA\[)?\s{0,80}/y,
    bare: 'element',
  },
  // With a type between: `key: string = `, `var key string = `, `char key[] = `, `key As String = `.
  { link: /(?:\??: ?[\w&'.<>[\]|? ]{1,40}?| (?:As )?[sS]tring|\[\d{0,4}\])[ \t]{0,40}=\s{0,80}/y },
  { link: /\\{0,3}["'`]?\]?[ \t]{0,80}(?:=>|<-|[:?|]{1,2}=|=(?![=~])|:(?!:))[ \t]{0,80}/y, bare: 'assigned' },
  // The value on the next line, unless that line sets a variable of its own.
  {
    link: /\\{0,3}["']?[ \t]{0,40}(?:=|:(?: [|>][+-]?)?)[ \\(]{0,3}[\n\v]{1,2}[ \t]{1,80}(?![ \t]|[A-Z][A-Z\d]*_\w*=)/y,
    bare: 'assigned',
  },
  // A label in Markdown.
  { before: /\*\*[\w ]*$/, link: /(?::\*\*|\*\*:) /y, bare: 'assigned' },
  // A default or a comparison: `env.KEY || "…"`, `password == "…"`.
  { link: /(?:\\?["'][\])])? ?(?:\|\||\?\?|or|[=!]==?) ?/y },
  { before: /(?:^|[\s"'])--?$/, link: /\\?["'], ?/y },
  { before: /(?:define|env|set|put|add|get|header|property)\w*\(\s*\\*["']$/i, link: /\\{0,3}["'], ?/y },
  { before: /\.(?:set|with)?$|^\s*$/, link: /\((?=\\?["'][^\n"']{4,200}["']\))/y },
  {
    before: /(?:^|[\s"'])--$|(?:\bENV|\bsetenv|\bsetx?(?: -\w+)?|\blogin \S+) +$/,
    link: / {1,40}(?!-)/y,
    bare: 'word',
  },
  { before: /(?:#\s*define |\b(?:with|encrypted|login) |(?:^|[\s{])[:@]|^\s*)$/i, link: /[ \t]{1,40}(?!`)/y },
]

const OPENING = /(?:(?:[bruf@LN]|\[\]byte\(|Some\(|String::from\(|SecretStr\()(?=\\*["']))?(\\{0,7})("""|'''|["'`])/y
const TYPE_OR_KEYWORD =
  /^(?:string|buffer|option|number|boolean|bool|bytes|object|unknown|never|await|async|function|yield|typeof|return|default|missing|invalid|incorrect|expired|secret|value|input|unset|changed|enabled|disabled|varchar)$|pass|token|key/i

export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at
  return pattern.exec(text)
}

/** The inside of the string that opens at `at`, at any depth of escaping. One that never closes runs to the line's end. */
export function quotedAt(text: string, at: number): Span | undefined {
  const opening = matchAt(OPENING, text, at)
  if (!opening) return undefined
  const [whole, { length: depth } = '', quote = ''] = opening
  const start = at + whole.length
  let slashes = 0
  for (let end = start; end < text.length; end++) {
    if (text[end] === '\n' && quote.length === 1) return [start, end]
    if (text.startsWith(quote, end) && (slashes < depth || slashes % (2 * depth + 2) === depth))
      return [start, end - Math.min(slashes, depth)]
    slashes = text[end] === '\\' ? slashes + 1 : 0
  }
  return [start, text.length]
}

function quotedValue(
  text: string,
  [start, end]: Span,
  { name, strength, before }: Name,
  link: string,
): Span | undefined {
  const value = text.slice(start, end)
  const quote = text[start - 1] ?? ''
  const isClosed = /^\\*["'`]/.test(text.slice(end, end + 8))
  // In `"token: " + token + " done"` the quote closes a string, and what follows is code.
  const mayClose = before.includes(quote) && !link.includes(quote)
  if (
    mayClose &&
    (!isClosed || /^[,;:.+)\]}<>|%](?![\w+/=]{12,}$)/.test(value) || /^\\*.\w/.test(text.slice(end, end + 9)))
  )
    return undefined
  if (/^[ ,;)]*\s/.test(value.slice(0, 8)) && text[start - 2] !== quote) return undefined
  if (!isClosed && /\s/.test(value.trimEnd())) return undefined
  return isSecretValue(value.trim(), name, strength) ? [start, end] : undefined
}

/** A variable, a member, a call or a type, where a literal could have stood. */
function isCode(value: string): boolean {
  const [, head = '', rest = ''] = /^[!&*(@[{:-]{0,3}([A-Za-z_$][\w$]*)(.*)/.exec(value) ?? []
  if (head === '' || looksGenerated(head))
    return /^(?:[([{][([{\])}.]*(?:$|\.\.\.|=>)|\/[\\^[(]|!\d|0x[\da-f]{1,4}\b)/i.test(value)
  if (/\d/.test(head.replace(/(?:int|float|base|sha|utf|v|^[uif])\d{1,3}|\$\d$/gi, '')))
    return /^(?:\.[a-z]{3,}|\([a-z.]*\))/i.test(rest)
  return /^(?:$|[)\]}>:?!]+$|(?:[?!]?\.|::|->)[A-Za-z_$#]{1,}(?:$|[^\d]|\d{1,3}(?:$|\W))|!?[([<](?:$|["'`]|[\w$.,!{[(]*(?:$|[)\]>=]))|\|\||\?\?|=>)/.test(
    rest,
  )
}

function bareValue(text: string, start: number, named: Name, link: string, bare: Form['bare']): Span | undefined {
  const { name, before } = named
  const startsLine = /^[\s>#+-]*(?:export )?$/.test(before)
  const isVariable = link === '=' && isUpperCase(name)
  const inString = /["'`]/.test(before) || text.slice(start, start + 200).includes('\v')
  // On a line of its own a value takes any punctuation. Within a line, separators end it.
  const stop = startsLine && !inString ? /\s/g : isVariable ? /[\s"'`]|\\{1,7}["']/g : /[\s"'`,;&]|\\{1,7}["']/g
  const ahead = text.slice(start, start + 200)
  const length = matchAt(stop, ahead, 0)?.index ?? ahead.length
  const word = ahead.slice(0, length)
  if (startsLine && !/^key$/i.test(name) && looksScrambled(word)) return [start, start + length]
  const value = word.replace(isVariable && startsLine ? /[,;]$/ : /[,;)}\].]{1,4}$/, '')
  if (
    value.length < 4 ||
    isPlaceholder(value) ||
    isPlaceholder(word) ||
    /^(?:[$<{]$|[{[](?:["'{[]|\w+[:,]))|:$/.test(value)
  )
    return undefined

  const endsLine = /^[ \t]*(?:$|[\r\n\v]|#)/.test(ahead.slice(value.length))
  if (!isBareSecret(value, named, { link, bare, isVariable, startsLine, endsLine })) return undefined
  return [start, length < 200 ? start + value.length : (matchAt(stop, text, start)?.index ?? text.length)]
}

/** How a value without quotes stands on its line. */
interface Setting {
  link: string
  bare: Form['bare']
  /** As in `NAME=value`. */
  isVariable: boolean
  startsLine: boolean
  endsLine: boolean
}

function isBareSecret(value: string, { name, strength, before }: Name, setting: Setting): boolean {
  const { link, bare, isVariable, startsLine, endsLine } = setting
  const isOwnLine = startsLine && endsLine
  // Test runners print this before a test's name.
  if (name === 'PASS' && !isVariable) return false
  if (/^[\d._]+$/.test(value)) return strength !== 'weak' && value.length >= (isVariable ? 4 : 6) && name !== 'pass'
  if (bare === 'field') return !/^[a-z]+[.(]/.test(value) && isSecretValue(value, name, strength)
  if (isVariable) {
    if (/^[A-Za-z_.]{3,}[([](?:$|["']|[A-Za-z_.]*[)\]]?$)|^[a-z]+\.[A-Za-z_.]+$/.test(value)) return false
    const isOneWord = value.length >= 8 && !/^[A-Za-z]+(?:[_-][A-Za-z]+)+$/.test(value)
    return (isOneWord && /.KEY$|TOKEN$/.test(name)) || isSecretValue(value, name, strength)
  }
  if (bare === 'word' || /(?:^|\s)--$/.test(before)) {
    if (strength === 'weak') return looksGenerated(value)
    return /[^A-Za-z<>[\]|-]/.test(value) || (endsLine && /^[a-z]{8,}$/.test(value))
  }
  if (isCode(value.split(/[,;]/)[0] ?? '')) {
    if (strength === 'weak' || TYPE_OR_KEYWORD.test(value)) return false
    // A lone plain word is a password in a configuration file or a sentence, and a variable in code.
    if (isOwnLine)
      return (
        isUpperCase(name) && link.includes(':') ? /^[A-Za-z][a-z_-]{5,}$/ : /^[A-Za-z][a-z]{5,}$|^[A-Z][A-Za-z.]+\d+$/
      ).test(value)
    if (link === '=' && /[;?&=]$/.test(before)) return /^[a-z]{6,}$/.test(value)
    return strength === 'password' && /^[\w ]+ $/.test(before) && link === ': ' && /^[a-z]{8,}$/.test(value)
  }
  const isProse = /^[\p{L}'’/*-]+$/u.test(value) && !looksGenerated(value) && !(isOwnLine && value.includes('-'))
  return value.length >= 6 && !isProse && isSecretValue(value, name, strength)
}

function elementValue(text: string, start: number, { name, strength }: Name): Span | undefined {
  const value =
    matchAt(
      /[^\n]{0,200}?(?=\]\]><)|[^<\n]*(?=(?:\n\s{0,80})?<\/)/y,
      text.slice(start, start + 4000),
      0,
    )?.[0].trimEnd() ?? ''
  return isSecretValue(value, name, strength) ? [start, start + value.length] : undefined
}

function valueAfter(text: string, end: number, named: Name): Span | undefined {
  for (const { before, link: pattern, bare } of FORMS) {
    const link = matchAt(pattern, text, end)?.[0]
    if (link === undefined || (before && !before.test(named.before))) continue
    // `KEY= next` is an empty value, and `a ? key : "b"` a choice.
    if (
      bare === 'assigned' &&
      ((/^= /.test(link) && isUpperCase(named.name)) || (/ :/.test(link) && /\? \S*$/.test(named.before)))
    )
      continue
    const start = end + link.length
    const quoted = bare === 'element' ? undefined : quotedAt(text, start)
    // A string on the next line that has a colon after it is the next key.
    if (quoted && /[\n\v]/.test(link) && /^\\*.:/.test(text.slice(quoted[1], quoted[1] + 9))) continue
    const span = quoted
      ? quotedValue(text, quoted, named, link)
      : bare === 'element'
        ? elementValue(text, start, named)
        : bare && bareValue(text, start, named, link, bare)
    if (span) return span
  }
  return undefined
}

/** From a telling word to the end of its name. */
export const NAME_END = new RegExp(`(?:${TELLING.source})[\\w-]*`, 'gi')

/** Where the name starts that `NAME_END` has matched from `at` to `end`. Undefined if no value can follow it. */
export function nameStart(text: string, at: number, end: number): number | undefined {
  if (!/[\s=:"'`\\<>([?|!*]/.test(text[end] ?? '')) return undefined
  let start = at
  while (start > at - 100 && /[\w-]/.test(text[start - 1] ?? '')) start--
  while (text[start] === '-') start++
  return start
}

export function* findNamed(text: string): Generator<Secret> {
  const telling = new RegExp(NAME_END)
  for (let match = telling.exec(text); match; match = telling.exec(text)) {
    const end = telling.lastIndex
    const start = nameStart(text, match.index, end)
    if (start === undefined) continue
    const name = text.slice(start, end)
    const strength = strengthOf(name)
    // A signature is a secret only in a signed link.
    if (!strength || (/sig(?:nature)?$/i.test(name) && text[end] !== '=')) continue

    const lead = text.slice(Math.max(0, start - 100), start)
    const line = lead.slice(Math.max(lead.lastIndexOf('\n'), lead.lastIndexOf('\v')) + 1)
    // `spring.datasource.password` is one name in a properties file.
    const before = /^(?!this\.|self\.)[a-z][\w.-]*\.$/.test(line) && text[end] !== '(' ? '' : line
    const span = valueAfter(text, end, { name, strength, before })
    if (!span) continue
    yield { kind: kindOf(strength), start: span[0], end: span[1], sure: false }
    telling.lastIndex = span[1]
  }
}
