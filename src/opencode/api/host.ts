import { internals } from '../internals.ts'
import type { ColumnValues } from '../rows/edit.ts'
import type { Store } from '../store.ts'
import { type Ask, askUntilItFails, type Call, endpointsServing } from './endpoint.ts'

/** A running OpenCode that serves the store. Its API tells open clients of a change, which SQL cannot. */
export interface Host {
  readonly pid: number
  /** Undefined if it does not answer. `claimed` says where to ask a host that answers per directory. */
  runningIds(claimed: string[]): Promise<string[] | undefined>
  /** The sessions with a shell command running outside a turn. Undefined if it does not answer. */
  shellSessionIds(): Promise<string[] | undefined>
  /** The id of a folder's project. Asking makes the host open that folder. */
  projectId(directory: string): Promise<string | null>
  /** Each of these is false where the API cannot do it or did not. */
  update(id: string, values: ColumnValues): Promise<boolean>
  remove(id: string, treeSize: number): Promise<boolean>
  /** The id of a new session with all that comes before the message `before`. Null where the API did not make one. */
  fork(id: string, before?: string): Promise<string | null>
  /** Has the host tell its clients of a row that SQL has changed. */
  announce(id: string): Promise<boolean>
}

export type Connect = (ask: Ask, pid: number, store: Store) => Promise<Host | undefined>

export const succeeds = async (reply: Promise<unknown>): Promise<boolean> => (await reply) !== undefined
export const OPENING = { optional: true, timeout: 20_000 } as const
export const removal = (treeSize: number): Call => ({ method: 'DELETE', timeout: 10_000 + 20 * treeSize })

export async function connectHost(store: Store): Promise<Host | undefined> {
  for (const endpoint of endpointsServing(store.path)) {
    const host = await internals(store).adapter.connect(askUntilItFails(endpoint), endpoint.pid, store)
    if (host) return host
  }
  return undefined
}

/** The rest of those that serve the store and answer. On a migrated store they may be of an earlier generation. */
export async function connectOtherHosts(store: Store, first: Host | undefined): Promise<Host[]> {
  const hosts = new Map<number, Host>()
  for (const endpoint of endpointsServing(store.path)) {
    // Without a first, those of the store's own generation have been tried already.
    for (const { connect } of internals(store).adapters.slice(first ? 0 : 1)) {
      if (endpoint.pid === first?.pid || hosts.has(endpoint.pid)) break
      const host = await connect(askUntilItFails(endpoint), endpoint.pid, store)
      if (host) hosts.set(host.pid, host)
    }
  }
  return [...hosts.values()]
}
