import { type Find, findStranded, type IncomingSearch, isLastResort } from '../../changes/incoming/find.ts'
import { nameOf } from '../../model/naming.ts'
import { hasSession } from '../../opencode/sessions/lookup.ts'
import type { Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { seenIds } from '../../state/history.ts'
import { RESTORABLE, selectEntries } from '../../state/trash.ts'
import { UserError } from '../../support/errors.ts'
import { plural } from '../../support/format.ts'
import { describeFind, notStranded, type StrandedSession } from './stranded.ts'

export interface Choice extends Find {
  session: StrandedSession
}

/** What the user has removed from the store in use. */
export interface Removed {
  seen: ReadonlySet<string>
  trashed: ReadonlySet<string>
}

export const NOTHING_REMOVED: Removed = { seen: new Set(), trashed: new Set() }

export function readRemoved(db: Database): Removed {
  const trashed = selectEntries(db, `WHERE ${RESTORABLE}`).map(({ id }) => id)
  return { seen: seenIds(db), trashed: new Set(trashed) }
}

/** What to recover: the sessions in `search.ids`, all of which are checked first, or else all that it is safe to. */
export function choose(search: IncomingSearch, removed: Removed): Choice[] {
  const { target, ids, notes } = search
  const found = findStranded(search).map((find) => ({ ...find, session: describeFind(target, find, removed.seen) }))
  if (ids) return chooseNamed(search, new Set(ids), found, removed)

  const passOver = (from: Choice[], test: (choice: Choice) => boolean, reason: string): Choice[] => {
    const count = from.filter(test).length
    if (count > 0) notes.push(`Left out ${plural(count, 'session')} ${reason}.`)
    return from.filter((choice) => !test(choice))
  }
  const shown = found.filter(({ source, session }) => !(isLastResort(source) && session.deleted))
  const kept = passOver(
    shown,
    ({ session }) => session.deleted,
    'that you deleted from this store; recover one by its id',
  )
  const live = passOver(kept, ({ source }) => isLastResort(source), 'found only in snapshots; recover one by its id')
  return passOver(live, ({ session }) => !session.recoverable, 'of OpenCode 2, which an OpenCode 1 store cannot hold')
}

function chooseNamed(
  { target, sources }: IncomingSearch,
  ids: Set<string>,
  found: Choice[],
  removed: Removed,
): Choice[] {
  const chosen = found.filter(({ id }) => ids.has(id))
  const arriving = new Set(chosen.flatMap(({ members }) => members))
  for (const id of ids) {
    if (arriving.has(id)) continue
    const parent = found.find(({ members }) => members.includes(id))
    if (parent) throw new UserError(`${id} is a sub-agent of ${nameOf(parent.session)}; recover that session.`)
    if (removed.trashed.has(id) && !hasSession(target, id)) throw inTrash(id, id)
    const stores: Store[] = [target, ...sources.map(({ store }) => store)]
    if (!stores.some((store) => hasSession(store, id))) throw notStranded(id)
  }
  for (const { session, arrivesAs } of chosen) {
    if (session.deleted && removed.trashed.has(arrivesAs)) throw inTrash(nameOf(session), arrivesAs)
    if (session.recoverable) continue
    throw new UserError(
      `${nameOf(session)} is an OpenCode 2 session, which this OpenCode 1 store cannot hold; upgrade OpenCode, or save its transcript.`,
    )
  }
  return chosen
}

function inTrash(name: string, id: string): UserError {
  return new UserError(`${name} is in the trash; opencode-session undelete ${id} brings it back as you left it.`)
}
