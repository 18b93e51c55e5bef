import { listStranded, type StrandedSession } from '../../src/maintenance/recovery/stranded.ts'
import { plural } from '../../src/support/format.ts'
import type { Task } from '../../src/support/task.ts'
import { type Item, newItem } from './item.ts'

export { listStores } from '../../src/maintenance/recovery/stores.ts'

function strandedItem(session: StrandedSession): Item {
  const { source, why, messages, deleted } = session
  return {
    ...newItem(session, 'stranded'),
    source: { db: source.store, generation: source.generation },
    note: plural(messages, 'message'),
    remark: deleted ? `Deleted here, still ${why}` : why.charAt(0).toUpperCase() + why.slice(1),
  }
}

export async function stranded(request: { store: string }, task: Task): Promise<{ items: Item[]; notes: string[] }> {
  const { sessions, notes } = await listStranded(request, task)
  return { items: sessions.map(strandedItem), notes }
}
