// What of a message can be found.

import { resolve } from 'node:path'
import type { Message, Part, ToolCall } from '../../model/message.ts'
import type { Session } from '../../model/session.ts'
import { touchedFiles } from '../../model/tool-calls.ts'
import type { Place } from '../../opencode/sessions/activity.ts'
import { fields, text } from '../../support/narrow.ts'
import { fieldName, MASK, maskSecrets, namesSecret } from '../../support/secrets.ts'

/** Best first. */
export const SOURCES = ['title', 'conversation', 'tool input', 'tool output'] as const
export type PassageKind = (typeof SOURCES)[number]

export interface Passage {
  source: PassageKind
  partId: string
  text: string
  tool?: ToolCall
  /** Only its start and its end are searched. */
  endsOnly?: boolean
}

const COMMAND_TOOLS = ['shell', 'bash']
const END_LENGTH = 500
/** How far from a secret the name that gives it away may stand. */
const MASK_CONTEXT = 500
const SEARCH_CALL = /session_archive(?:[._]|\[["'])search/

const INLINE_FILE = /;base64,[A-Za-z0-9+/=]{64}[A-Za-z0-9+/=]*/g

function withoutInlineFiles(text: string): string {
  return text.includes(';base64,') ? text.replace(INLINE_FILE, ';base64,…') : text
}

/** The values of a tool's input, as they were meant rather than as JSON escapes them. */
function valuesIn(input: unknown): string {
  const found: string[] = []
  const pending: [string, unknown][] = [['', input]]
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [key, value] = next
    // Often only its name gives a secret away, so such a name stays with its value.
    if (typeof value === 'string' || typeof value === 'number')
      found.push(namesSecret(key) ? `${key}: ${JSON.stringify(String(value))}` : String(value))
    else if (typeof value === 'object' && value !== null)
      for (const [name, inner] of Object.entries(value).reverse()) pending.push([fieldName(value, name, key), inner])
  }
  return found.join('\n')
}

function passagesOfPart(part: Part, withOutput: boolean): Omit<Passage, 'partId'>[] {
  switch (part.type) {
    case 'text':
      // What the host adds to a conversation is mostly files and command output.
      if (part.synthetic) return withOutput ? [{ source: 'tool output', text: part.text }] : []
      return [{ source: 'conversation', text: part.text }]
    case 'reasoning':
      return [{ source: 'conversation', text: part.text }]
    case 'file':
      return [{ source: 'conversation', text: part.name ?? '' }]
    case 'tool': {
      const output = withOutput || COMMAND_TOOLS.includes(part.name) ? part.output : ''
      return [
        { source: 'tool input', text: valuesIn([part.input, part.error]), tool: part },
        { source: 'tool output', text: output, tool: part, endsOnly: !withOutput },
      ]
    }
    case 'other':
      return [{ source: 'tool input', text: valuesIn(part.data) }]
    case 'marker':
    case 'unreadable':
      return []
  }
}

/** Without `withOutput`, the only output among them is that of commands. */
export function passagesOf(message: Message, withOutput = false): Passage[] {
  const passages: Passage[] = []
  for (const part of message.parts) {
    for (const { source, text, tool, endsOnly } of passagesOfPart(part, withOutput)) {
      if (text !== '') passages.push({ source, partId: part.id, text: withoutInlineFiles(text), tool, endsOnly })
    }
  }
  // An end-of-turn mark repeats the error of the reply before it.
  if (message.error && message.role !== 'idle' && message.role !== 'unreadable') {
    passages.push({ source: 'conversation', partId: message.id, text: message.error })
  }
  return passages
}

export function titlePassages({ id, title }: Pick<Session, 'id' | 'title'>): Passage[] {
  return title ? [{ source: 'title', partId: id, text: title }] : []
}

export function isSearchCall({ tool }: Passage): boolean {
  return tool !== undefined && SEARCH_CALL.test(tool.name === 'execute' ? text(fields(tool.input).code) : tool.name)
}

function ends(whole: string, length = END_LENGTH): string {
  return whole.length > 2 * length ? `${whole.slice(0, length)}\n…\n${whole.slice(-length)}` : whole
}

/** What is searched of a passage, secrets included. */
export function originalText({ text, endsOnly }: Passage): string {
  return endsOnly ? ends(text) : text
}

/** The same as a model may see it. It is masked before it is cut, since half a secret is no longer recognisable. */
export function maskedText({ text, endsOnly }: Passage): string {
  if (!endsOnly) return maskSecrets(text)
  // The middle of a long output is masked only if the lines near its ends hold a secret, or a key may reach into them.
  const reach = END_LENGTH + MASK_CONTEXT
  const [head, tail] = [text.indexOf('\n', reach), text.lastIndexOf('\n', text.length - reach)]
  if (head < 0 || tail <= head || text.includes('PRIVATE KEY')) return ends(maskSecrets(text))
  const near = text.slice(0, head) + text.slice(tail)
  return ends(maskSecrets(near) === near ? text : maskSecrets(text))
}

/** Masked text in which the mask's own letters cannot be found. Nothing moves. */
export function withBlankMasks(masked: string): string {
  return masked.replaceAll(MASK, '\u0001'.repeat(MASK.length))
}

/** Whether some of it could not be read, so that no search can vouch for it. */
export function isSkipped({ role, parts }: Message): boolean {
  return role === 'unreadable' || parts.some(({ type }) => type === 'unreadable')
}

/** The absolute paths of the files that a message read or changed. */
export function touchedPaths({ parts, changedFiles }: Message, { directory, root }: Place): string[] {
  const named = parts.flatMap((part) => (part.type === 'tool' ? touchedFiles(part) : []))
  return [
    ...named.map(({ path }) => resolve('/', directory, path)),
    ...changedFiles.map((path) => resolve('/', root, path)),
  ]
}
