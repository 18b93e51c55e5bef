import { treeWeigher } from '../../cache/totals.ts'
import { STATES } from '../../model/filter.ts'
import { SORT_KEYS } from '../../opencode/sessions/listing.ts'
import { withStore } from '../../opencode/store.ts'
import { type SessionSummary, summarize } from '../../reports/summaries.ts'
import { listPinnedFirst } from '../../state/pins.ts'
import { formatCount, formatTime, plural, relativeTime } from '../../support/format.ts'
import { absolutePath } from '../../support/paths.ts'
import { oneLine } from '../../support/text.ts'
import { defineCommand, parseCount, RAW_OPTION } from '../command.ts'
import { alignColumns } from '../table.ts'
import { styled, terminalWidth, warn } from '../terminal.ts'

type Listed = SessionSummary & { pinned: boolean }

const DEFAULT_LIMIT = 30
const TABLE_WIDTH = 170

function markedTitle(session: Listed): string {
  const marks = [
    session.pinned && 'pinned',
    session.archived !== null && 'archived',
    session.parentId !== null && 'sub-agent',
    session.missing && 'folder missing',
  ]
  return [...marks.filter(Boolean).map((mark) => `[${mark}]`), session.label].join(' ')
}

const todoCount = ({ todos }: Listed): string => (todos.total > 0 ? `${todos.done}/${todos.total}` : '')

function table(sessions: Listed[]): string {
  const rows = sessions.map((session) => [
    ...[session.id, session.project, session.agent ?? '-', session.model ?? '-'].map((cell) => oneLine(cell, 40)),
    formatCount(session.messages),
    todoCount(session) || '-',
    formatTime(session.created),
    relativeTime(session.updated),
    markedTitle(session),
  ])
  const header = ['ID', 'PROJECT', 'AGENT', 'MODEL', 'MESSAGES', 'TODOS', 'CREATED', 'UPDATED', 'TITLE']
  return alignColumns([header, ...rows], [4, 5]).join('\n')
}

/** For a terminal too narrow for the table. */
function stacked(sessions: Listed[]): string {
  const joined = (...facts: (string | null)[]): string => oneLine(facts.filter(Boolean).join(' · '))
  const lines = sessions.flatMap((session) => [
    styled('bold', markedTitle(session)),
    `  ${joined(session.id, session.project, relativeTime(session.updated), plural(session.messages, 'message'))}`,
    styled(
      'dim',
      `  ${joined(session.agent, session.model, todoCount(session) && `${todoCount(session)} todos`, `started ${formatTime(session.created)}`)}`,
    ),
  ])
  return lines.join('\n')
}

export default defineCommand({
  usage: ['[-n N] [--state STATE] [--project DIR] [--sort KEY] [--subagents] [--missing]'],
  summary: 'List sessions, pinned ones and then the last used first.',
  options: {
    limit: { short: 'n', value: 'N', help: `How many to list (${DEFAULT_LIMIT})` },
    state: { choices: STATES, help: 'Which to list (all)' },
    project: { value: 'DIR', help: 'Only sessions of the project in this folder' },
    sort: { choices: SORT_KEYS, help: 'The order (updated). Size and cost include sub-agents' },
    subagents: { help: 'List sub-agent sessions too' },
    missing: { help: 'Only sessions whose folder no longer exists' },
    ...RAW_OPTION,
  },
  run({ store: path, options, output, task }) {
    const { state, sort, subagents, project, missing } = options
    const limit = parseCount('limit', options.limit, DEFAULT_LIMIT)
    return withStore(path, async (store) => {
      const filter = { state, project: project && absolutePath(project), missing }
      const weigh = sort === 'size' || sort === 'cost' ? await treeWeigher(store, sort, task) : undefined
      const { sessions, total, pinned } = listPinnedFirst(store, { weigh, ...filter, sort, subagents, limit })
      const summaries = (await summarize(store, sessions)).map((summary) => ({
        ...summary,
        pinned: pinned.has(summary.id),
      }))
      output(summaries, () => {
        if (total === 0) return project || state || missing ? 'No sessions match.' : 'There are no sessions yet.'
        return terminalWidth() < TABLE_WIDTH ? stacked(summaries) : table(summaries)
      })
      if (total > sessions.length)
        warn(`Showing ${formatCount(sessions.length)} of ${formatCount(total)}; -n ${total} lists them all.`)
    })
  },
})
