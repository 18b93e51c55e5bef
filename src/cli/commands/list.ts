import { checkPeriod, conditionsIn, STATES } from '../../model/filter.ts'
import type { Status } from '../../model/status.ts'
import { shownTag } from '../../model/tags.ts'
import { SORT_KEYS, type SortKey } from '../../opencode/sessions/listing.ts'
import { BRIEFLY, readStatuses, UNCONFIRMED_NOTE } from '../../opencode/status/read.ts'
import { withStore } from '../../opencode/store.ts'
import { type SessionSummary, summarize } from '../../reports/summaries.ts'
import { listPinnedFirst } from '../../state/pins.ts'
import { formatBytes, formatCost, formatCount, formatTime, plural, relativeTime } from '../../support/format.ts'
import { absolutePath } from '../../support/paths.ts'
import { maskData } from '../../support/secrets.ts'
import { oneLine } from '../../support/text.ts'
import { optionalWhen } from '../../support/when.ts'
import { defineCommand, parseCount, RAW_OPTION } from '../command.ts'
import { alignColumns, fitted } from '../table.ts'
import { styled, terminalWidth, warn } from '../terminal.ts'

type Listed = SessionSummary & { pinned: boolean; tags: readonly string[]; status: Status | null }

const DEFAULT_LIMIT = 30
const TABLE_WIDTH = 170
/** Below this, lines wrap rather than lose their id or figure. */
const NARROWEST = 60

function markedTitle(session: Listed): string {
  const marks = [
    session.status,
    session.pinned && 'pinned',
    session.archived !== null && 'archived',
    session.parentId !== null && 'sub-agent',
    session.missing && 'folder missing',
  ]
  return [...marks.filter(Boolean).map((mark) => `[${mark}]`), session.label, ...session.tags.map(shownTag)].join(' ')
}

const todoCount = ({ todos }: Listed): string => (todos.total > 0 ? `${todos.done}/${todos.total}` : '')

/** The figure that a list is sorted by, where its usual columns do not show it. */
type Figure = { heading: string; of(session: Listed): string } | undefined

function figureOf(sort?: SortKey, weigh?: (id: string) => number): Figure {
  if (!sort || !weigh) return undefined
  const format = sort === 'size' ? formatBytes : formatCost
  return { heading: sort.toUpperCase(), of: ({ id }) => format(weigh(id)) }
}

function table(sessions: Listed[], figure: Figure): string {
  const rows = sessions.map((session) => [
    ...[session.id, session.project, session.agent ?? '-', session.model ?? '-'].map((cell) => oneLine(cell, 40)),
    formatCount(session.messages),
    todoCount(session) || '-',
    formatTime(session.created),
    relativeTime(session.updated),
    ...(figure ? [figure.of(session)] : []),
    markedTitle(session),
  ])
  const header = ['ID', 'PROJECT', 'AGENT', 'MODEL', 'MESSAGES', 'TODOS', 'CREATED', 'UPDATED']
  return alignColumns(
    [[...header, ...(figure ? [figure.heading] : []), 'TITLE'], ...rows],
    figure ? [4, 5, 8] : [4, 5],
  ).join('\n')
}

/** For a terminal too narrow for the table. What may be long comes last in its line, and is cut to fit. */
function stacked(sessions: Listed[], figure: Figure, width: number): string {
  const line = (...facts: (string | null | undefined)[]): string =>
    `  ${fitted(oneLine(facts.filter(Boolean).join(' · ')), Math.max(width, NARROWEST) - 2)}`
  const lines = sessions.flatMap((session) => [
    styled('bold', fitted(markedTitle(session), width)),
    line(
      session.id,
      figure?.of(session),
      relativeTime(session.updated),
      plural(session.messages, 'message'),
      session.project,
    ),
    styled(
      'dim',
      line(
        `started ${formatTime(session.created)}`,
        todoCount(session) && `${todoCount(session)} todos`,
        session.agent,
        session.model,
      ),
    ),
  ])
  return lines.join('\n')
}

export default defineCommand({
  usage: [
    '[-n N] [--state STATE] [--project DIR] [--tag TAG] [--since WHEN] [--until WHEN] [--sort KEY] [--subagents] [--missing]',
  ],
  summary: 'List sessions, first those that need you, then pinned ones, then the last used.',
  options: {
    limit: { short: 'n', value: 'N', help: `How many to list (${DEFAULT_LIMIT})` },
    state: { choices: STATES, help: 'Which to list (all)' },
    project: { value: 'DIR', help: 'Only sessions of the project in this folder' },
    tag: { value: 'TAG', help: 'Only sessions with this tag' },
    since: { value: 'WHEN', help: 'Only sessions last used since then, such as 7d, monday or 2027-01-31' },
    until: { value: 'WHEN', help: 'Only sessions last used before then' },
    sort: { choices: SORT_KEYS, help: 'The order (updated). Size and cost include sub-agents' },
    subagents: { help: 'List sub-agent sessions too' },
    missing: { help: 'Only sessions whose folder no longer exists' },
    ...RAW_OPTION,
  },
  run({ store: path, options, output, task }) {
    const { state, sort, subagents, project, missing, tag } = options
    const limit = parseCount('limit', options.limit, DEFAULT_LIMIT)
    const [since, until] = [optionalWhen(options.since), optionalWhen(options.until)]
    checkPeriod({ since, until })
    return withStore(path, async (store) => {
      const filter = { state, project: project && absolutePath(project), missing, since, until, tag }
      const weigh =
        sort === 'size' || sort === 'cost'
          ? await (await import('../../cache/totals.ts')).treeWeigher(store, sort, task)
          : undefined
      // A hung host may take as long again as this program has. That is little, and grows when the machine is busy.
      const patience = Math.ceil(Math.min(performance.now(), BRIEFLY.patience))
      const { statuses, unconfirmed } = await readStatuses(store, { patience })
      const query = { weigh, ...filter, sort, subagents, limit }
      const { sessions, total, pinned, tags } = listPinnedFirst(store, query, sort ? undefined : statuses)
      const summaries = (await summarize(store, sessions)).map((summary) => ({
        ...summary,
        pinned: pinned.has(summary.id),
        tags: tags.get(summary.id) ?? [],
        status: statuses.get(summary.id)?.status ?? null,
      }))
      output(summaries, () => {
        if (total === 0) return conditionsIn(filter).length > 0 ? 'No sessions match.' : 'There are no sessions yet.'
        const [figure, width] = [figureOf(sort, weigh), terminalWidth()]
        // Masked before they are cut, since half a key is not recognised.
        return width < TABLE_WIDTH
          ? stacked(options.raw ? summaries : maskData(summaries), figure, width)
          : table(summaries, figure)
      })
      if (sessions.some(({ id }) => unconfirmed.includes(id))) warn(UNCONFIRMED_NOTE)
      if (total > sessions.length)
        warn(`Showing ${formatCount(sessions.length)} of ${formatCount(total)}; -n ${total} lists them all.`)
    })
  },
})
