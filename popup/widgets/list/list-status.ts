import { fs } from '../../../src/support/builtins.ts'
import { withTilde } from '../../../src/support/paths.ts'
import { oneLine, printable } from '../../../src/support/text.ts'
import type { Snapshot } from '../../state/state.ts'
import { inWindowWords } from '../../state/window-words.ts'
import type { Commands } from '../commands.ts'
import type { Status } from '../toolkit/status-page.ts'

/** Why the list has no rows, if it has none. */
export function listStatus(now: Snapshot, commands: Commands): Status | undefined {
  if (now.entries.length > 0) return undefined
  const { run } = commands
  const step = (name: string) => ({ label: commands.get(name).label, run: () => run(name) })
  if (now.error && !fs.existsSync(now.db)) {
    const text = `OpenCode makes ${printable(withTilde(now.db))} when it first runs. Start it once; you can then import sessions, recover a backup or sync here.`
    const others = [{ label: 'Look again', run: () => run('reload') }]
    return { icon: 'text-x-generic', title: 'There is no store yet', text, others }
  }
  const error = now.error ?? (now.page === 'trash' ? now.storeInfo.trashError : undefined)
  if (error) {
    const again = { label: 'Try again', run: () => run('reload') }
    const steps = now.error && now.damaged ? { next: step('repair'), others: [again] } : { next: again }
    return {
      icon: 'dialog-warning',
      title: 'Cannot read the sessions',
      text: printable(inWindowWords(error)),
      ...steps,
    }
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
  if (now.page === 'stranded' && now.backup) {
    const text = 'This store has all that the backup holds.'
    return { icon: 'object-select', title: 'Nothing to recover', text, next: back, others: [step('closeBackup')] }
  }
  if (now.page === 'stranded') {
    const text = 'No older table and no other store holds a session that this store lacks.'
    return { icon: 'object-select', title: 'Nothing is stranded', text, next: back, others: [step('browseBackup')] }
  }
  if (now.items.length > 0) {
    const next = { label: 'Show all', run: () => run('clearFilters') }
    return { icon: 'system-search', title: 'No matches', text: 'No session passes the filter.', next }
  }
  const text = 'Start a conversation in OpenCode, and it will appear here. Or bring your history from another machine.'
  return {
    icon: 'text-x-generic',
    title: 'No sessions yet',
    text,
    others: ['import', 'browseBackup', 'sync'].map(step),
  }
}
