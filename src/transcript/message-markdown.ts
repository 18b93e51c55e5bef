import { fileChanges, unifiedDiff } from '../model/diff.ts'
import type { Attachment, Message, Part, ToolCall } from '../model/message.ts'
import { inputText } from '../model/part-text.ts'
import { formatBytes, formatTime } from '../support/format.ts'
import { escapeMarkdown, fenced, oneLine } from '../support/text.ts'
import { contained, literal } from './prose.ts'
import { toolSummary } from './tool-summary.ts'

/** What rendering a message needs from the document around it. */
export interface Surroundings {
  reasoning: boolean
  masked?: boolean
  /** Undefined where the store does not hold it. `path` is null where no files are being written. */
  attach(attachment: Attachment): { path: string | null; bytes: number } | undefined
  /** A Markdown link to a sub-agent's conversation; undefined if it is gone. */
  subagentLink(id: string): string | undefined
  problem(description: string): void
}

/** Blocks of Markdown, to be set apart by blank lines. */
type Blocks = Generator<string>

const INLINE_IMAGE = /data:(image\/[\w.+-]+);base64,[A-Za-z\d+/]{64}[A-Za-z\d+/]*=*/g
const HTML_ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' }

/** Stored text within a line of ours. */
export function inline(text: string): string {
  return escapeMarkdown(oneLine(text, Infinity))
}

/** The heading that a message stands under. Null for one that needs none. */
export function speaker({ role, agent, model }: Message): string | null {
  if (role === 'assistant')
    return ['Assistant', agent, model]
      .filter((name) => name !== null)
      .map(inline)
      .join(' · ')
  if (role === 'user') return 'User'
  if (role === 'shell') return 'Shell'
  return role === 'compaction' ? 'Compaction' : null
}

export function heading(name: string, message: Message, reverted: boolean): string {
  const mark = message.queued ? ' · queued' : reverted ? ' · reverted' : ''
  return `## ${name} · ${formatTime(message.created)}${mark}`
}

export function* messageBlocks(message: Message, around: Surroundings): Blocks {
  if (message.role === 'unreadable') yield problem(message.error ?? message.id, around)
  for (const part of message.parts) yield* partBlocks(part, message, around)
  if (message.role === 'idle' && message.finish === 'interrupted') yield '*The turn was interrupted.*'
  if (message.role !== 'unreadable' && message.error !== null) yield* errorBlocks(message.error)
}

function* partBlocks(part: Part, { role }: Message, around: Surroundings): Blocks {
  switch (part.type) {
    case 'text':
      if (part.text.trim() === '') return
      if (role === 'switch') yield `*${inline(part.text)}*`
      else if (part.synthetic) yield* foldedOutput('Note from OpenCode', part.text, around)
      else
        yield* withImagesAfter(around, (plain) => [
          (role === 'assistant' || role === 'compaction' ? contained : literal)(plain(part.text)),
        ])
      return
    case 'reasoning':
      if (around.reasoning && part.text.trim() !== '')
        yield* withImagesAfter(around, (plain) => folded('Reasoning', [contained(plain(part.text))]))
      return
    case 'file':
      yield attachmentLine(part, around)
      return
    case 'tool':
      yield* toolBlocks(part, around)
      return
    case 'other':
      yield* foldedOutput(part.kind, JSON.stringify(part.data, null, 2) ?? '', around)
      return
    case 'unreadable':
      yield problem(part.problem, around)
      return
  }
}

function problem(description: string, around: Surroundings): string {
  around.problem(description)
  // The id stays as it is, so that a search for it finds this place.
  return `> **Missing:** ${inline(description).replaceAll('\\_', '_')}`
}

function* errorBlocks(error: string): Blocks {
  yield '**Error:**'
  yield fenced(error, 'text')
}

function* folded(summary: string, blocks: string[]): Blocks {
  const escaped = oneLine(summary, Infinity).replace(/[&<>]/g, (character) => HTML_ENTITIES[character] ?? character)
  yield `<details>\n<summary>${escaped}</summary>`
  yield* blocks
  yield '</details>'
}

/** `render` passes its text through `plain`, which takes embedded images out of it. They are shown afterwards. */
function* withImagesAfter(around: Surroundings, render: (plain: (text: string) => string) => Iterable<string>): Blocks {
  const images: string[] = []
  yield* render((text) =>
    text.replace(INLINE_IMAGE, (uri, mime: string) => {
      const name = `image ${images.length + 1}`
      images.push(attachmentLine({ mime, name, uri }, around))
      return `[${name}]`
    }),
  )
  yield* images
}

function foldedOutput(summary: string, output: string, around: Surroundings): Blocks {
  return withImagesAfter(around, (plain) => folded(summary, [fenced(plain(output), 'text')]))
}

function* toolBlocks(call: ToolCall, around: Surroundings): Blocks {
  const summary = toolSummary(call, (subject) => subject.replace(INLINE_IMAGE, '[image]'))
  const outputLabel = call.metadata.truncated === true ? 'Output, as cut by OpenCode:' : 'Output:'
  yield* withImagesAfter(around, (plain) => {
    const labelled = (label: string, text: string): string[] =>
      text === '' ? [] : [label, fenced(plain(text), 'text')]
    const diff = unifiedDiff(fileChanges(call), { raw: !around.masked })
    const input = diff === '' ? labelled('Input:', inputText(call.input)) : [fenced(plain(diff), 'diff')]
    return folded(summary, [...input, ...labelled(outputLabel, call.output)])
  })
  for (const attachment of call.attachments) yield attachmentLine(attachment, around)
  if (call.error !== null) yield* errorBlocks(call.error)
  if (call.childId !== null) {
    yield `Sub-agent: ${around.subagentLink(call.childId) ?? `${inline(call.childId)}, which is no longer stored`}`
  }
}

function attachmentLine(attachment: Attachment, around: Surroundings): string {
  const { mime, name, uri } = attachment
  const label = inline(name ?? (mime || 'file'))
  const saved = around.attach(attachment)
  if (!saved && /^(media|data):/.test(uri)) {
    return problem(`The attachment ${oneLine(name ?? mime)} is no longer in the store.`, around)
  }
  if (!saved) return `Attachment: ${label} (${inline(uri)})`
  if (saved.path === null) return `Attachment: ${label} (${formatBytes(saved.bytes)}, not saved)`
  // Letters of any script stay readable in the link.
  const target = saved.path.replace(/[^\w./\u00a1-\uffff-]|\s/g, (character) =>
    Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&'),
  )
  return mime.startsWith('image/') ? `![${label}](${target})` : `Attachment: [${label}](${target})`
}
