// A part of a message as plain text.

import { isFields } from '../support/narrow.ts'
import { maskData, maskSecrets } from '../support/secrets.ts'
import { fileChanges, unifiedDiff } from './diff.ts'
import type { Message, Part, ToolCall } from './message.ts'

// Not `{64,}`, on which V8 overflows its stack for a large file.
const BASE64_URI = /(data:[\w/+.-]{0,80};base64,)[A-Za-z0-9+/=]{64}[A-Za-z0-9+/=]*/g

/** Masked, with inline files left out. */
export function guarded(text: string): string {
  return maskSecrets(text.replace(BASE64_URI, '$1…'))
}

/** Data as JSON. Its strings are masked first, since escaping would hide their secrets. */
function guardedJson(data: unknown): string {
  return guarded(JSON.stringify(maskData(data, guarded)) ?? '')
}

/** What a part says, masked and without a label. Of a tool call, that is its input, or the files that it changes. */
export function partText(part: Part): string {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return guarded(part.text)
    case 'file':
      return guarded(part.name ?? part.mime)
    case 'tool': {
      const paths = fileChanges(part).map(({ path }) => path)
      if (paths.length > 0) return guarded(paths.join(', '))
      return typeof part.input === 'string' ? guarded(part.input) : guardedJson(part.input ?? {})
    }
    case 'other':
      return guardedJson(part.data)
    case 'unreadable':
      return part.problem
    case 'marker':
      return ''
  }
}

/** The host's word for what a part is. */
export function partKind(part: Part): string {
  return part.type === 'marker' || part.type === 'other' ? part.kind : part.type
}

interface Labelling {
  /** Shortens a long input or output. */
  cut?(masked: string): string
  /** What to say of an output that the host has cut. */
  cutByHost?: string
}

/** A part as a model reads it: masked, and labelled unless it is plain text. */
export function labelledPart(
  part: Part,
  { cut = (masked) => masked, cutByHost = '[OpenCode stored only part of this output]' }: Labelling = {},
): string {
  const text = partText(part)
  switch (part.type) {
    case 'text':
      return text
    case 'file':
      return `[attached: ${text}${part.name === null ? '' : `, ${part.mime}`}]`
    case 'unreadable':
      return `[${text}]`
    case 'tool':
      return [
        `[tool ${part.name}${outcome(part)}] ${cut(text)}`,
        cut(guarded(unifiedDiff(fileChanges(part)))),
        part.childId && `[sub-agent session ${part.childId}]`,
        part.metadata.truncated === true && cutByHost,
        part.output && `[output]\n${cut(guarded(part.output))}`,
        part.error && `[failed] ${cut(guarded(part.error))}`,
        ...part.attachments.map((file) => labelledPart({ type: 'file', id: part.id, ...file })),
      ]
        .filter(Boolean)
        .join('\n')
    default:
      return `[${partKind(part)}]${text && ` ${cut(text)}`}`
  }
}

function outcome({ status, metadata: { exit } }: ToolCall): string {
  if (status !== 'completed') return `, ${status}`
  return typeof exit === 'number' && exit !== 0 ? `, exit ${exit}` : ''
}

/** A call's input for people: one argument after another, with text as it is rather than as JSON escapes. Not masked. */
export function inputText(input: unknown): string {
  const show = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''))
  if (!isFields(input)) return show(input)
  return Object.entries(input)
    .map(([name, value]) => {
      const shown = show(value)
      return `${name}:${shown.includes('\n') ? '\n' : ' '}${shown}`
    })
    .join('\n')
}

/** A message's heading, with a mark where the model does not have the message: it still waits, or it was undone. */
export function markedHeading(heading: string, { queued }: Pick<Message, 'queued'>, reverted = false): string {
  if (queued) return `${heading} (queued)`
  return reverted ? `${heading} (reverted)` : heading
}
