import { oneLine, printable } from '../../../src/support/text.ts'
import type { Snapshot } from '../../state/state.ts'
import type { Commands } from '../commands.ts'
import type { Status } from '../toolkit/status-page.ts'

/** Why the list has no rows, if it has none. */
export function listStatus(now: Snapshot, { run }: Commands): Status | undefined {
  if (now.entries.length > 0) return undefined
  const error = now.error ?? (now.page === 'trash' ? now.standing.trashError : undefined)
  if (error) {
    const next = { label: 'Try again', run: () => run('reload') }
    return { icon: 'dialog-warning', title: 'Cannot read the sessions', text: printable(error), next }
  }
  if (!now.complete || (now.page === 'stranded' && !now.stranded)) {
    const { progress } = now
    const text = progress ? `${progress.label}: ${Math.floor((100 * progress.done) / progress.total)}%` : ''
    return { icon: 'view-refresh', title: 'Reading sessions', text }
  }

  const query = now.filter.query.trim()
  if (query) {
    const next = { label: 'Show all', run: () => run('clearFilters') }
    if (now.found.searching)
      return { icon: 'system-search', title: 'Searching conversations', text: now.found.status ?? '' }
    const text = `Nothing here matches “${oneLine(query, 60)}”. ${now.found.status ?? ''}`
    return { icon: 'system-search', title: 'No matches', text, next }
  }

  const back = { label: 'Back to sessions', run: () => run('sessions') }
  if (now.page === 'trash') {
    const text = 'Deleted sessions wait here until you empty the trash.'
    return { icon: 'user-trash', title: 'The trash is empty', text, next: back }
  }
  if (now.page === 'stranded') {
    const text = 'No older table and no other store holds a session that this store lacks.'
    return { icon: 'object-select', title: 'Nothing is stranded', text, next: back }
  }
  if (now.items.length > 0) {
    const next = { label: 'Show all', run: () => run('clearFilters') }
    return { icon: 'system-search', title: 'No matches', text: 'No session passes the filter.', next }
  }
  const text = 'Start a conversation in OpenCode, and it will appear here.'
  return { icon: 'text-x-generic', title: 'No sessions yet', text }
}
