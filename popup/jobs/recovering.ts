import { listStranded, type StrandedRequest, type StrandedSession } from '../../src/maintenance/recovery/stranded.ts'
import { plural } from '../../src/support/format.ts'
import type { Task } from '../../src/support/task.ts'
import { type Item, newItem } from './item.ts'

export { importSessions, planImport } from '../../src/maintenance/import/import.ts'
export { planRecovery, recover } from '../../src/maintenance/recovery/recover.ts'
export { listStores } from '../../src/maintenance/recovery/stores.ts'

function strandedItem(session: StrandedSession, request: StrandedRequest): Item {
  const { id, source, reason, why, messages, deleted } = session
  return {
    ...newItem(session, 'stranded'),
    source: {
      db: source.store,
      generation: source.generation,
      ...(reason === 'backup' && { backup: { ...request, id } }),
    },
    note: plural(messages, 'message'),
    remark: deleted ? `Deleted here, still ${why}` : why.charAt(0).toUpperCase() + why.slice(1),
  }
}

export async function stranded(request: StrandedRequest, task: Task): Promise<{ items: Item[]; notes: string[] }> {
  const { sessions, notes } = await listStranded(request, task)
  return { items: sessions.map((session) => strandedItem(session, request)), notes }
}
