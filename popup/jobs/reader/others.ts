// A thread's job: the other sessions that changed a file. It needs the facts of the whole store, which can take long.

import { treeIds } from '../../../src/opencode/sessions/tree.ts'
import { withStore } from '../../../src/opencode/store.ts'
import { blame } from '../../../src/reports/blame/blame.ts'
import { problemsNote } from '../../../src/reports/blame/wording.ts'
import { formatCount, formatTime, plural } from '../../../src/support/format.ts'
import type { Task } from '../../../src/support/task.ts'
import { type Piece, remark } from './rows.ts'

const MOST_CHANGES = 500

export async function othersThatChanged(
  { store, path, sessionId }: { store: string; path: string; sessionId: string },
  task: Task,
): Promise<Piece[]> {
  const own = new Set(await withStore(store, (opened) => treeIds(opened, sessionId)))
  const found = await blame({ store, path, lines: null, limit: MOST_CHANGES, raw: true }, task)
  const bySession = Map.groupBy(
    found.changes.filter(({ session }) => !own.has(session.id)),
    ({ session }) => session.id,
  )
  const links = [...bySession.values()].flatMap(([latest, ...earlier]): Piece[] => {
    if (!latest) return []
    const { session, messageId, time } = latest
    const detail = `${plural(earlier.length + 1, 'change')} · ${formatTime(time)}`
    return [{ kind: 'link', title: session.label, detail, badges: [], target: { sessionId: session.id, messageId } }]
  })
  const cut = found.more ? `Only the file’s latest ${formatCount(MOST_CHANGES)} changes were looked at.` : undefined
  return [...links, ...[cut, problemsNote(found)].flatMap((note) => (note ? remark(note) : []))]
}
