import { emptyTrash } from '../../changes/delete.ts'
import { withStore } from '../../opencode/store.ts'
import { listTrash, type TrashedSession } from '../../state/trash.ts'
import { formatBytes, formatCount, plural, relativeTime } from '../../support/format.ts'
import { oneLine } from '../../support/text.ts'
import { confirm, YES_OPTION } from '../asking.ts'
import { report } from '../changing.ts'
import { defineCommand, RAW_OPTION } from '../command.ts'
import { alignColumns } from '../table.ts'

function table(sessions: TrashedSession[]): string {
  if (sessions.length === 0) return 'The trash is empty.'
  const rows = sessions.map(({ id, deleted, messages, subagents, bytes, label }) => [
    oneLine(id),
    relativeTime(deleted),
    formatCount(messages),
    formatCount(subagents),
    formatBytes(bytes),
    label,
  ])
  return alignColumns([['ID', 'DELETED', 'MESSAGES', 'SUB-AGENTS', 'SIZE', 'TITLE'], ...rows], [2, 3, 4]).join('\n')
}

export default defineCommand({
  usage: ['trash [--empty [--yes]]'],
  summary: 'List deleted sessions, or erase them for good.',
  options: { empty: { help: 'Erase everything in the trash. This cannot be undone' }, ...YES_OPTION, ...RAW_OPTION },
  async run(invocation) {
    const { store, task } = invocation
    const sessions = await withStore(store, listTrash)
    if (!invocation.options.empty) return invocation.output(sessions, () => table(sessions))

    if (sessions.length > 0) {
      const text = `This erases for good ${plural(sessions.length, 'session')}:\n${table(sessions)}`
      await confirm(invocation, { value: sessions, text, question: 'Empty the trash?' })
    }
    report(invocation, await emptyTrash({ store, shown: sessions }, task))
  },
})
