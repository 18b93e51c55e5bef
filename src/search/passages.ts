// What of a message can be found.

import { resolve } from 'node:path'
import type { Message, Part, ToolCall } from '../model/message.ts'
import { touchedFiles } from '../model/tool-calls.ts'
import type { Place } from '../opencode/sessions/activity.ts'
import { fieldName, maskSecrets, namesSecret } from '../support/secrets.ts'
import { fold } from '../support/text.ts'

/** Best first. */
export const SOURCES = ['title', 'conversation', 'tool input', 'tool output'] as const
export type PassageKind = (typeof SOURCES)[number]

export interface Passage {
  source: PassageKind
  partId: string
  text: string
  tool?: ToolCall
}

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
    case 'tool':
      return [
        { source: 'tool input', text: valuesIn([part.input, part.error]), tool: part },
        { source: 'tool output', text: withOutput ? part.output : '', tool: part },
      ]
    case 'other':
      return [{ source: 'tool input', text: valuesIn(part.data) }]
    case 'marker':
    case 'unreadable':
      return []
  }
}

export function passagesOf(message: Message, withOutput = false): Passage[] {
  const passages: Passage[] = []
  for (const part of message.parts) {
    for (const { source, text, tool } of passagesOfPart(part, withOutput)) {
      if (text !== '') passages.push({ source, partId: part.id, text: withoutInlineFiles(text), tool })
    }
  }
  // An end-of-turn mark repeats the error of the reply before it.
  if (message.error && message.role !== 'idle' && message.role !== 'unreadable') {
    passages.push({ source: 'conversation', partId: message.id, text: message.error })
  }
  return passages
}

/** Whether some of it could not be read, so that no search can vouch for it. */
export function isSkipped({ role, parts }: Message): boolean {
  return role === 'unreadable' || parts.some(({ type }) => type === 'unreadable')
}

export function toolsUsed({ parts }: Message): string[] {
  return parts.flatMap((part) => (part.type === 'tool' ? [part.name] : []))
}

/** The files that a message touched: folded absolute paths, a line each. */
export function touchedPaths({ parts, changedFiles }: Message, { directory, root }: Place): string {
  const named = parts.flatMap((part) => (part.type === 'tool' ? touchedFiles(part) : []))
  const paths = [
    ...named.map(({ path }) => resolve('/', directory, path)),
    ...changedFiles.map((path) => resolve('/', root, path)),
  ]
  return fold(maskSecrets([...new Set(paths)].join('\n')))
}
