import type { Store } from './store.ts'

/** The messages of these sessions together. */
export function countMessages({ dialect }: Store, ids: readonly string[]): number {
  return ids.reduce((sum, id) => sum + dialect.messageCount(id), 0)
}
