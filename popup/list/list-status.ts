import { oneLine, printable } from '../../src/support/text.ts'
import type { App } from '../app.ts'
import type { Status } from '../toolkit/status-page.ts'

/** Why the list has no rows, if it has none. */
export function listStatus(app: App): Status | undefined {
  const { catalog, list } = app
  if (list.entries.length > 0) return undefined
  const error = catalog.error ?? (list.view === 'trash' ? catalog.standing.trashError : undefined)
  if (error) {
    const next = { label: 'Try again', run: () => catalog.reload() }
    return { icon: 'dialog-warning', title: 'Cannot read the sessions', text: printable(error), next }
  }
  if (!catalog.complete || (list.view === 'stranded' && !list.stranded)) {
    const { progress } = catalog
    const text = progress ? `${progress.label}: ${Math.floor((100 * progress.done) / progress.total)}%` : ''
    return { icon: 'view-refresh', title: 'Reading sessions', text }
  }

  const query = list.filter.query.trim()
  if (query) {
    const next = { label: 'Show all', run: () => app.run('clearFilters') }
    if (list.searching)
      return { icon: 'system-search', title: 'Searching conversations', text: list.searchStatus ?? '' }
    const text = `Nothing here matches “${oneLine(query, 60)}”. ${list.searchStatus ?? ''}`
    return { icon: 'system-search', title: 'No matches', text, next }
  }

  const back = { label: 'Back to sessions', run: () => app.run('showSessions') }
  if (list.view === 'trash') {
    const text = 'Deleted sessions wait here until you empty the trash.'
    return { icon: 'user-trash', title: 'The trash is empty', text, next: back }
  }
  if (list.view === 'stranded') {
    const text = 'No older table and no other store holds a session that this store lacks.'
    return { icon: 'object-select', title: 'Nothing is stranded', text, next: back }
  }
  if (list.items.length > 0) {
    const next = { label: 'Show all', run: () => app.run('clearFilters') }
    return { icon: 'system-search', title: 'No matches', text: 'No session passes the filter.', next }
  }
  const text = 'Start a conversation in OpenCode, and it will appear here.'
  return { icon: 'text-x-generic', title: 'No sessions yet', text }
}
