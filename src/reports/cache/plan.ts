// Works out which sessions have to be read again, and in which bundles.
import { type Backlog, type Ledger, readBacklog, recordedStamps } from '../../cache/backlog.ts'
import { parseMark } from '../../cache/mark.ts'
import { descendantIds, headFinder } from '../../opencode/sessions/tree.ts'
import { messagesIn, type SessionVersion, sessionVersions } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { JSON_LIST } from '../../sqlite/sql.ts'
import { number } from '../../support/narrow.ts'
import type { Member } from './digest.ts'
import { bundledWith, isInThisZone } from './writer.ts'

/** Caching sessions one by one would cost as much as reading them, and this many are read again in a moment. */
const MESSAGES_PER_BUNDLE = 200

export interface Plan {
  /** Sessions whose bundles are out of date. */
  dropped: string[]
  /** The longest first, so that no thread is left with one at the end. */
  bundles: Member[][]
  mark: string
  /** Messages that belong to no session. */
  ownerlessMessages: number
}

/** Call it once the plan is carried out. */
export function recordState(cache: Database, { mark, ownerlessMessages }: Plan): void {
  cache.run('UPDATE state SET mark = ?, ownerless_messages = ?', mark, ownerlessMessages)
}

/** Undefined where there is nothing to write at all. */
export function planUpdate(store: Store, cache: Database): Plan | undefined {
  const recorded = cache.get('SELECT mark, ownerless_messages FROM state')
  const ledger: Ledger = { db: cache, table: 'member', mark: parseMark(recorded?.mark) }
  let backlog = readBacklog(store, ledger)
  if (backlog.mark === ledger.mark && isInThisZone(cache)) return undefined

  // Messages that another program added or removed move no counter, but no session accounts for them.
  let ownerlessMessages = countOwnerless(store, cache, backlog)
  if (ledger.mark && ownerlessMessages !== recorded?.ownerless_messages) {
    backlog = { ...readBacklog(store, { ...ledger, mark: undefined }), mark: backlog.mark }
    ownerlessMessages = countOwnerless(store, cache, backlog)
  }

  const { stale, gone } = backlog
  const mark = JSON.stringify(backlog.mark)
  const isCurrent = stale.length + gone.length === 0 && mark === recorded?.mark && isInThisZone(cache)
  if (isCurrent && ownerlessMessages === recorded?.ownerless_messages) return undefined

  const { dropped, unchanged } = affected(store, ledger, backlog)
  const headOf = headFinder(store, stale)
  // Those that changed are bundled apart, since they are likely to change again.
  const bundles = [stale, unchanged].flatMap((sessions) => inBundles(sessions, headOf))
  return {
    dropped,
    bundles: bundles.sort((a, b) => messagesIn(b) - messagesIn(a)),
    mark,
    ownerlessMessages,
  }
}

const idsOf = (sessions: SessionVersion[]): string[] => sessions.map(({ id }) => id)

function countOwnerless(store: Store, cache: Database, { stale, gone }: Backlog): number {
  const cached = number(cache.value('SELECT total(rows) FROM bundle'))
  const outdated = `SELECT total(rows) FROM member WHERE session IN ${JSON_LIST}`
  const kept = cached === 0 ? 0 : cached - number(cache.value(outdated, JSON.stringify(idsOf(stale).concat(gone))))
  return number(store.db.value(`SELECT count(*) FROM ${store.reader.messageTable}`)) - kept - messagesIn(stale)
}

/** What has to go from the cache, and the sessions that go with it though they have not changed. */
function affected(
  store: Store,
  ledger: Ledger,
  { stale, gone }: Backlog,
): { dropped: string[]; unchanged: SessionVersion[] } {
  if (!ledger.db.get('SELECT 1 FROM member')) return { dropped: [], unchanged: [] }
  const staleIds = idsOf(stale)
  const known = recordedStamps(ledger, staleIds)
  // Sub-agents count towards another session once one above them has come or gone.
  const regrouped = descendantIds(store, gone.concat(staleIds.filter((id) => !known.has(id))))
  const dropped = staleIds.concat(gone, regrouped)
  const fellows = new Set(bundledWith(ledger.db, dropped)).difference(new Set(staleIds))
  return { dropped, unchanged: sessionVersions(store, [...fellows]) }
}

function inBundles(sessions: SessionVersion[], headOf: (id: string) => string): Member[][] {
  const bundles: Member[][] = []
  let room = 0
  for (const session of sessions) {
    const size = session.rows + 1
    if (size > room) {
      bundles.push([])
      room = MESSAGES_PER_BUNDLE
    }
    bundles.at(-1)?.push(Object.assign(session, { head: headOf(session.id) }))
    room -= size
  }
  return bundles
}
