import { withHistory } from '../../src/opencode/import/open.ts'
import type { Store } from '../../src/opencode/store.ts'
import type { ItemOrigin } from './item.ts'

/** Opens whatever holds a listed session, for the length of `read`. */
export async function withOrigin<Result>(
  { db, generation, backup }: ItemOrigin,
  sessionId: string,
  read: (store: Store) => Result | Promise<Result>,
): Promise<Result> {
  if (!backup) return withHistory({ store: db, generation, ids: [sessionId] }, read)
  const { withStranded } = await import('../../src/maintenance/recovery/stranded.ts')
  return withStranded(backup, (store) => read(store))
}
