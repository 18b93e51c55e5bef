import type { State } from '../../model/filter.ts'
import type { Session } from '../../model/session.ts'
import { describeStatus, type LiveStatus, type Statuses, urgentFirst } from '../../model/status.ts'
import { shownTags, type Tags } from '../../model/tags.ts'
import { findSession } from '../../opencode/sessions/lookup.ts'
import { BRIEFLY, readStatuses } from '../../opencode/status/read.ts'
import { listPinnedFirst } from '../../state/pins.ts'
import { tagsForListing } from '../../state/tags.ts'
import { formatCount, plural, relativeTime } from '../../support/format.ts'
import { absolutePath, withTilde } from '../../support/paths.ts'
import { maskSecrets } from '../../support/secrets.ts'
import { checkQueryLength, oneLine } from '../../support/text.ts'
import { optionalWhen } from '../../support/when.ts'
import type { Caller } from '../call.ts'
import type { Arguments } from '../definitions.ts'
import { joinLines, moreAt, Page, parseCursor, type Reading } from './reply.ts'
import { type Answer, OWN_PROJECT_NOTE, readAs, type Viewpoint } from './scope.ts'

type ListArguments = Arguments<'list_sessions'>

const DEFAULT_LIMIT = 20
const STATE_OF = { active: 'working', only: 'archived', all: 'all' } satisfies Record<string, State>
const NOUNS = { active: 'active session', only: 'archived session', all: 'session' }

export function matchSessions({ store, caller }: Viewpoint, args: ListArguments): Session[] {
  checkQueryLength(args.search ?? '')
  return listPinnedFirst(store, {
    state: STATE_OF[args.archived ?? 'active'],
    project: args.scope === 'all' ? undefined : caller,
    folder: args.directory === undefined ? undefined : absolutePath(args.directory, caller.directory),
    maskedText: args.search,
    tag: args.tag,
    since: optionalWhen(args.since),
  }).sessions
}

export function sessionLine(session: Session, callerId?: string, tags?: Tags): string {
  const facts = [
    oneLine(session.id),
    JSON.stringify(oneLine(maskSecrets(session.label))),
    oneLine(withTilde(session.directory), 300),
    relativeTime(session.updated),
    session.archived !== null && 'archived',
    shownTags(tags?.get(session.id)),
    session.id === callerId && 'this session',
  ]
  return facts.filter(Boolean).join(' · ')
}

function statusNote(live: LiveStatus | undefined): string {
  if (!live) return ''
  const detail = live.detail === null ? '' : ` ${JSON.stringify(live.detail)}`
  return ` · ${describeStatus({ ...live, detail: null })}${detail}`
}

/** `more` words the line that says how to get the sessions that did not fit. */
export function listPage(
  { store, caller, statuses }: Viewpoint & { statuses?: Statuses },
  sessions: Session[],
  args: ListArguments,
  more = moreAt,
): Answer {
  const start = Math.max(0, parseCursor(args.cursor).position)
  const page = new Page()
  const shown: Session[] = []
  const tags = tagsForListing(store)
  for (const session of sessions.slice(start, start + (args.limit ?? DEFAULT_LIMIT))) {
    if (!page.add(`- ${sessionLine(session, caller.id, tags)}${statusNote(statuses?.get(session.id))}`)) break
    shown.push(session)
  }

  const end = start + shown.length
  const found = `${plural(sessions.length, NOUNS[args.archived ?? 'active'])} ${args.scope === 'all' ? 'in all projects' : 'in this project'}`
  const range =
    shown.length === 0 ? 'none from this cursor on' : `showing ${formatCount(start + 1)} to ${formatCount(end)}`
  const text = joinLines(
    shown.length === sessions.length ? `${found}.` : `${found}; ${range}.`,
    page.toString(),
    end < sessions.length && more(end),
    args.scope !== 'all' && OWN_PROJECT_NOTE,
  )
  // What a sub-agent asks is its own, and it may work in another project.
  const asking = shown.flatMap(({ id }) => findSession(store, statuses?.get(id)?.subagentId ?? '') ?? [])
  return { text, sessions: [...shown, ...asking] }
}

export function listForAgent({ caller, ...args }: ListArguments & { caller: Caller }): Promise<Reading> {
  return readAs(caller, async (viewpoint) => {
    const { statuses } = await readStatuses(viewpoint.store, BRIEFLY)
    return listPage({ ...viewpoint, statuses }, urgentFirst(matchSessions(viewpoint, args), statuses), args)
  })
}
