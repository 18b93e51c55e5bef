// What the reader shows for a tool call.
import { relative, resolve } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { fileChanges } from '../../../src/model/diff.ts'
import type { ToolCall } from '../../../src/model/message.ts'
import { inputText } from '../../../src/model/part-text.ts'
import { touchedFiles } from '../../../src/model/tool-calls.ts'
import { fields, list, optionalText, text } from '../../../src/support/narrow.ts'
import { withTilde } from '../../../src/support/paths.ts'
import { oneLine } from '../../../src/support/text.ts'
import { toolSubject } from '../../../src/transcript/tool-summary.ts'
import { escapeMarkup } from '../markup.ts'
import { bounded } from './bounded.ts'
import { card, cut, LONGEST_OUTPUT, type Style, verbatim } from './cutting.ts'
import { countLines, diffPieces } from './diffs.ts'
import { type Badge, countBadges, type Fold, fold, type Nested, type Piece, remark } from './rows.ts'

type Look = Partial<Fold> & { inside: Piece[] }

const SHELLS = ['shell', 'bash']
/** A diff of more lines starts folded. */
const SHORT_DIFF = 16
const MOST_TODOS = 100
const TODO_MARKS = new Map(Object.entries({ completed: '☑', in_progress: '◧', cancelled: '☒' }))

/** A file as seen from the session's directory, if it is under that. */
export function shortPath(path: string, directory: string): string {
  const whole = resolve(directory, path)
  const short = relative(directory, whole)
  return oneLine(short === '' || short.startsWith('../') ? withTilde(whole) : short, 400)
}

export function failure(error: string | null): Piece[] {
  return error ? [remark(escapeMarkup(oneLine(error, 1000)), true)] : []
}

function terminal({ name, input, output, metadata: { exit } }: ToolCall, style: Style): Look | undefined {
  const command = optionalText(fields(input).command)
  if (!SHELLS.includes(name) || !command) return undefined
  const typed = command.length <= LONGEST_OUTPUT ? command : ''
  const printed = stripVTControlCharacters(output)
    .replace(/\r+\n?/g, '\n')
    .trimEnd()
  const status = typeof exit === 'number' ? `exit ${exit}` : undefined
  const screen = (shown: string): Piece[] => {
    const prompt = `<span class="comment">$</span> <b>${style.colour(typed, 'bash')}</b>`
    const ending = status && `<span class="${exit === 0 ? 'comment' : 'keyword'}">${status}</span>`
    const lines = [typed && prompt, escapeMarkup(shown), ending].flatMap((markup) => markup || [])
    const copy = { what: 'command', text: command }
    return card(lines.map((markup, index) => ({ markup, tone: 'terminal', copy: index === 0 ? copy : undefined })))
  }
  return {
    badges: status && exit !== 0 ? [{ text: status, tone: 'danger' }] : [],
    inside: [...(typed ? [] : verbatim(command, style, 'command')), ...cut(printed, LONGEST_OUTPUT, style, screen)],
  }
}

function edit(call: ToolCall, directory: string, style: Style): Look | undefined {
  const changes = fileChanges(call)
  if (changes.length === 0) return undefined
  const lines = changes.flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.lines))
  const done = call.status === 'completed'
  // A short output only says that it worked. A longer one has the compiler's complaints.
  const output = call.output.trim().includes('\n') ? verbatim(call.output, style, 'output') : []
  const diffs = changes.flatMap((change) => diffPieces(change, shortPath(change.path, directory), style))
  return {
    badges: done ? countBadges(countLines(changes)) : [],
    open: done && lines.length <= SHORT_DIFF && output.length === 0,
    inside: [...diffs, ...output],
  }
}

function checklist({ input }: ToolCall): Look | undefined {
  const todos = list(fields(input).todos).map(fields)
  if (todos.length === 0 || todos.length > MOST_TODOS || !todos.every(({ content }) => optionalText(content)))
    return undefined
  const inside = todos.flatMap(({ content, status }) => {
    const task = escapeMarkup(oneLine(text(content), 1000))
    const closed = `<span alpha="60%" strikethrough="${status === 'cancelled'}">${task}</span>`
    const markup = status === 'in_progress' ? `<b>${task}</b>` : TODO_MARKS.has(text(status)) ? closed : task
    return bounded({ kind: 'item', marker: TODO_MARKS.get(text(status)) ?? '☐', blocks: [{ kind: 'text', markup }] })
  })
  return { open: true, inside }
}

function plain({ input, output, childId }: ToolCall, style: Style): Look {
  const inside = [...verbatim(inputText(input ?? ''), style, 'input'), ...verbatim(output, style, 'output')]
  if (childId)
    inside.unshift({
      kind: 'link',
      title: 'Read the sub-agent',
      detail: '',
      badges: [],
      button: true,
      target: { sessionId: childId },
    })
  return { inside }
}

export function toolFold(call: ToolCall, directory: string, style: Style, byUser: boolean): Nested {
  const {
    inside,
    badges = [],
    open,
  } = terminal(call, style) ?? edit(call, directory, style) ?? checklist(call) ?? plain(call, style)
  const failed = call.status === 'error'
  const state: Badge = failed ? { text: 'failed', tone: 'danger' } : { text: 'unfinished', tone: 'warning' }
  const files = touchedFiles(call).map(({ path }) => shortPath(path, directory))
  const all = [...inside, ...failure(call.error)]
  return fold(
    oneLine(call.name, 60) || 'tool',
    files.join(', ') || toolSubject(call.input),
    all.length > 0 ? all : [remark('No input or output.')],
    { failed, open: byUser || open === true, badges: call.status === 'completed' ? badges : [...badges, state] },
  )
}
