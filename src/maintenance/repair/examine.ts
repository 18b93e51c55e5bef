// Looking for everything that `repair` mends. It only reads.

import { spread } from '../../cache/threads.ts'
import type { Session } from '../../model/session.ts'
import { findRefusal, type Refusal } from '../../opencode/faults/refused.ts'
import { damagedPages, type Stretch, scanStretch, stretches } from '../../opencode/faults/scan.ts'
import { misfiling } from '../../opencode/faults/unlisted.ts'
import type { Destination } from '../../opencode/projects/repository.ts'
import type { Cell } from '../../opencode/rows/cells.ts'
import { requireSession, selectSessions } from '../../opencode/sessions/lookup.ts'
import { treeIds } from '../../opencode/sessions/tree.ts'
import type { Store } from '../../opencode/store.ts'
import { isDamage, sqliteWords } from '../../sqlite/soundness.ts'
import type { Task } from '../../support/task.ts'

export type RowFault = { session: string } & (
  | { kind: 'broken-json' | 'giant-diff'; cell: Cell }
  | ({ kind: 'refused' } & Omit<Refusal, 'values'>)
  | { kind: 'unlisted'; destination: Destination }
)

export interface Findings {
  /** What SQLite says is wrong with the file. While there is anything, `rows` is empty, as they cannot all be read. */
  pages: string[]
  rows: RowFault[]
}

type Check = 'pages' | { stretch: Stretch } | { sessions: Pick<Session, 'id' | 'projectId' | 'directory'>[] }

export const unsound = (error: unknown): Findings => ({ pages: [sqliteWords(error)], rows: [] })

/** What each thread runs. */
export function check(store: Store, item: Check, tick: () => void): Findings {
  try {
    return checkItem(store, item, tick)
  } catch (error) {
    if (isDamage(error)) return unsound(error)
    throw error
  }
}

function checkItem(store: Store, item: Check, tick: () => void): Findings {
  if (item === 'pages') return { pages: damagedPages(store), rows: [] }
  if ('stretch' in item) {
    const { broken, giant } = scanStretch(store, item.stretch)
    const rows = [
      ...broken.map((cell): RowFault => ({ kind: 'broken-json', session: cell.session, cell })),
      ...giant.map((cell): RowFault => ({ kind: 'giant-diff', session: cell.session, cell })),
    ]
    return { pages: [], rows }
  }
  const destinationOf = misfiling(store)
  const rows: RowFault[] = []
  for (const session of item.sessions) {
    tick()
    const [refusal, destination] = [findRefusal(store, session.id), destinationOf(session)]
    if (refusal)
      rows.push({
        kind: 'refused',
        session: session.id,
        cause: refusal.cause,
        error: refusal.error,
        count: refusal.count,
      })
    if (destination) rows.push({ kind: 'unlisted', session: session.id, destination })
  }
  return { pages: [], rows }
}

/** With `id`, only that session and its sub-agents, and of the file's pages only those that they lie on. */
export async function examine(store: Store, id: string | undefined, task: Task): Promise<Findings> {
  const rows: RowFault[] = []
  try {
    const ids = id === undefined ? undefined : treeIds(store, requireSession(store, id).id)
    const sessions = ids?.map((member) => requireSession(store, member)) ?? selectSessions(store, '')
    const items: Check[] = [
      ...(ids ? [] : ['pages' as const]),
      { sessions: sessions.map(({ id, projectId, directory }) => ({ id, projectId, directory })) },
      ...stretches(store, ids).map((stretch) => ({ stretch })),
    ]
    let done = 0
    const report = (): void => task.progress('Checking the store', done, items.length)
    const job = { module: import.meta.url, work: check, mostThreads: ids ? 1 : undefined }
    for await (const found of spread(store, job, items, report)) {
      if (found.pages.length > 0) return found
      for (const fault of found.rows) rows.push(fault)
      done++
    }
  } catch (error) {
    if (!isDamage(error)) throw error
    return unsound(error)
  }
  return { pages: [], rows }
}
