// v1's parts as v2 keeps them, field for field as OpenCode's own migration writes them.
import {
  type Fields,
  fields,
  isFields,
  list,
  number,
  optionalNumber,
  optionalText,
  strings,
  text,
} from '../../support/narrow.ts'
import { inlineBytes } from '../messages/conversation.ts'

const FINISH_REASONS = ['stop', 'length', 'tool-calls', 'content-filter', 'error']

const ERROR_TYPES: Record<string, string> = {
  ProviderAuthError: 'provider.auth',
  ContentFilterError: 'provider.content-filter',
  ContextOverflowError: 'provider.invalid-request',
  StructuredOutputError: 'provider.invalid-output',
  MessageOutputLengthError: 'provider.invalid-output',
  MessageAbortedError: 'aborted',
  APIError: 'provider.error',
}

export const ofType = (parts: Fields[], type: string): Fields[] => parts.filter((part) => part.type === type)
export const paragraphs = (parts: Fields[]): string => parts.map((part) => text(part.text)).join('\n\n')

/** Members that are undefined drop out when the message is written as JSON. */
const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined)

function mention(source: unknown): Fields | undefined {
  return isFields(source) ? { text: source.value, start: source.start, end: source.end } : undefined
}

/** What the user typed and attached. Undefined where the message holds nothing of theirs. */
export function promptData(parts: Fields[]): Fields | undefined {
  const typed: string[] = []
  const files: Fields[] = []
  for (const part of parts) {
    if (part.type === 'text' && !part.ignored && !part.synthetic) typed.push(text(part.text))
    if (part.type !== 'file') continue
    const source = fields(part.source)
    const resource = source.type === 'resource' ? source.uri : undefined
    const bytes = inlineBytes(text(part.url))
    if (!bytes) {
      typed.push(`[Attachment unavailable after migration: ${part.filename ?? resource ?? part.url} (${part.mime})]`)
      continue
    }
    files.push({
      data: bytes.toString('base64'),
      mime: part.mime,
      source: resource === undefined ? { type: 'inline' } : { type: 'uri', uri: resource },
      name: part.filename || undefined,
      mention: mention(source.text),
    })
  }
  const agents = ofType(parts, 'agent').map(({ name, source }) => ({ name, mention: mention(source) }))
  if (typed.length + files.length + agents.length === 0) return undefined
  return { text: typed.join('\n\n'), files: unlessEmpty(files), agents: unlessEmpty(agents) }
}

export function replyData(reply: Fields, parts: Fields[], created: number): Fields {
  const tokens = fields(reply.tokens)
  const cache = fields(tokens.cache)
  const finish = optionalText(reply.finish)
  return {
    agent: optionalText(reply.agent) ?? optionalText(reply.mode) ?? 'build',
    model: { providerID: text(reply.providerID), id: text(reply.modelID), variant: reply.variant ?? 'default' },
    content: parts.flatMap((part) => contentItem(part, created) ?? []),
    snapshot: snapshot(parts),
    finish: finish === null ? undefined : FINISH_REASONS.includes(finish) ? finish : 'unknown',
    cost: number(reply.cost),
    tokens: {
      input: number(tokens.input),
      output: number(tokens.output),
      reasoning: number(tokens.reasoning),
      cache: { read: number(cache.read), write: number(cache.write) },
    },
    error: isFields(reply.error) ? replyError(reply.error) : undefined,
  }
}

function replyError({ name, data }: Fields): Fields {
  const fallback = name === 'MessageOutputLengthError' ? 'The model exceeded its output limit' : text(name)
  return { type: ERROR_TYPES[text(name)] ?? 'unknown', message: fields(data).message ?? fallback }
}

function snapshot(parts: Fields[]): Fields | undefined {
  const values = (type: string, name: string): string[] =>
    ofType(parts, type).flatMap((part) => optionalText(part[name]) ?? [])
  const [start] = [...values('step-start', 'snapshot'), ...values('snapshot', 'snapshot'), ...values('patch', 'hash')]
  const end = values('step-finish', 'snapshot').at(-1)
  const files = unlessEmpty([...new Set(ofType(parts, 'patch').flatMap((part) => strings(part.files)))])
  return start || end || files ? { start, end, files } : undefined
}

function span(value: unknown, fallback: number): Fields {
  const { start, end } = fields(value)
  return { created: optionalNumber(start) ?? fallback, completed: optionalNumber(end) ?? undefined }
}

function contentItem(part: Fields, created: number): Fields | undefined {
  const native = part.metadata ?? undefined
  if (part.type === 'text') return { type: 'text', text: text(part.text), native }
  if (part.type === 'reasoning')
    return { type: 'reasoning', text: text(part.text), native, time: span(part.time, created) }
  if (part.type !== 'tool') return undefined
  const state = fields(part.state)
  return {
    type: 'tool',
    id: text(part.callID),
    name: text(part.tool),
    native,
    state: toolState(state),
    time: span(state.time, created),
  }
}

function toolState(state: Fields): Fields {
  const input = fields(state.input)
  const metadata = state.metadata ?? undefined
  if (state.status === 'completed') return { status: 'completed', input, content: toolResult(state), metadata }
  if (state.status !== 'error') {
    const error = { type: 'tool.interrupted', message: 'Tool execution was interrupted before V2 migration' }
    return { status: 'error', input, error, metadata }
  }
  const { output } = fields(metadata)
  const content = typeof output === 'string' ? [{ type: 'text', text: output }] : undefined
  return { status: 'error', input, error: { type: 'tool.execution', message: text(state.error) }, content, metadata }
}

function toolResult({ time, output, attachments }: Fields): Fields[] {
  // v1 had already taken this output out of the model's context.
  if (fields(time).compacted !== undefined) return [{ type: 'text', text: '[Old tool result content cleared]' }]
  const files = list(attachments)
    .map(fields)
    .map(({ url, mime, filename }) => ({ type: 'file', uri: url, mime, name: filename || undefined }))
  return [{ type: 'text', text: text(output) }, ...files]
}
