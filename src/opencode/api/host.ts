import type { Generation } from '../../model/session.ts'
import { fields, isFields, optionalText, text } from '../../support/narrow.ts'
import { isFolder } from '../../support/paths.ts'
import type { ColumnValues } from '../rows/edit.ts'
import { findSession } from '../sessions/lookup.ts'
import type { Store } from '../store.ts'
import { type Call, callHost, type Endpoint, endpointsServing } from './endpoint.ts'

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
  /** Has the host tell its clients of a row that SQL has changed. */
  announce(id: string): Promise<boolean>
}

/** `optional` marks a question that a sound host may refuse. */
type Ask = (path: string, call?: Call & { optional?: true }) => Promise<unknown>
type Connect = (ask: Ask, pid: number, store: Store) => Promise<Host | undefined>

const succeeds = async (reply: Promise<unknown>): Promise<boolean> => (await reply) !== undefined
const OPENING = { optional: true, timeout: 20_000 } as const
const removal = (treeSize: number): Call => ({ method: 'DELETE', timeout: 10_000 + 20 * treeSize })

const connectV2: Connect = async (ask, pid, store) => {
  if (fields(await ask('/api/info')).pid !== pid) return undefined
  const route = (id: string): string => `/api/session/${encodeURIComponent(id)}`
  const patch = (id: string, body: unknown): Promise<boolean> => succeeds(ask(route(id), { method: 'PATCH', body }))

  const inLocation = (directory: string): string => `?location[directory]=${encodeURIComponent(directory)}`

  async function move(id: string, directory: string): Promise<boolean> {
    // The host moves a session by waking it, which would also send whatever waits in its inbox.
    const hasInput =
      store.schema.has('session_inbox') && store.db.get('SELECT 1 FROM session_inbox WHERE session_id = ?', id)
    if (hasInput || !isFolder(directory) || findSession(store, id)?.directory === directory) return false
    if (!(await succeeds(ask(`${route(id)}/move`, { method: 'POST', body: { directory }, timeout: 20_000 }))))
      return false
    await ask(`/api/experimental/session/${encodeURIComponent(id)}/wait`, { method: 'POST' })
    return findSession(store, id)?.directory === directory
  }

  return {
    pid,
    async runningIds() {
      const { data } = fields(await ask('/api/session/active'))
      return isFields(data) ? Object.keys(data) : undefined
    },
    async shellSessionIds() {
      // Shells are listed by folder, and asking about one that is not open would open it.
      const open = await ask('/api/debug/location', { optional: true })
      if (!Array.isArray(open)) return undefined
      const replies = await Promise.all(
        open.map((location) => ask(`/api/shell${inLocation(text(fields(location).directory))}`, { optional: true })),
      )
      const shells = replies.map((reply) => fields(reply).data)
      if (!shells.every(Array.isArray)) return undefined
      return shells.flat().flatMap((shell) => optionalText(fields(fields(shell).metadata).sessionID) ?? [])
    },
    projectId: async (directory) =>
      optionalText(fields(fields(await ask(`/api/location${inLocation(directory)}`, OPENING)).project).id),
    async update(id, { time_archived, title, directory }) {
      if (typeof directory === 'string') return move(id, directory)
      if (time_archived !== undefined) return patch(id, { archived: time_archived !== null })
      // An empty title would make the host pay a model for a new one.
      return Boolean(optionalText(title)?.trim()) && patch(id, { title })
    },
    remove: (id, treeSize) => succeeds(ask(route(id), removal(treeSize))),
    announce: async () => false,
  }
}

const connectV1: Connect = async (ask, pid, store) => {
  if (fields(await ask('/global/health')).healthy !== true) return undefined
  const inDirectory = (id: string): string =>
    `?directory=${encodeURIComponent(findSession(store, id)?.directory ?? '')}`
  const route = (id: string): string => `/session/${encodeURIComponent(id)}${inDirectory(id)}`
  const patch = (id: string, body: unknown): Promise<boolean> => succeeds(ask(route(id), { method: 'PATCH', body }))
  const storedTitle = (id: string): unknown => store.db.value('SELECT title FROM session WHERE id = ?', id)
  return {
    pid,
    async runningIds(claimed) {
      const replies = await Promise.all(
        [...new Set(claimed.map(inDirectory))].map((query) => ask(`/session/status${query}`)),
      )
      if (!replies.every(isFields)) return undefined
      return replies.flatMap((statuses) => Object.keys(statuses).filter((id) => fields(statuses[id]).type !== 'idle'))
    },
    // It runs a typed command as a turn.
    shellSessionIds: async () => [],
    projectId: async (directory) =>
      optionalText(fields(await ask(`/project/current?directory=${encodeURIComponent(directory)}`, OPENING)).id),
    async update(id, { time_archived, title }) {
      // Its API has no way to restore.
      if (typeof time_archived === 'number') return patch(id, { time: { archived: time_archived } })
      return optionalText(title) !== null && patch(id, { title })
    },
    remove: (id, treeSize) => succeeds(ask(route(id), removal(treeSize))),
    // Setting the title that it already has makes v1 publish the whole row.
    announce: (id) => patch(id, { title: storedTitle(id) }),
  }
}

const CONNECT: Record<Generation, Connect> = { v1: connectV1, v2: connectV2 }

export async function connectHost(store: Store): Promise<Host | undefined> {
  for (const endpoint of endpointsServing(store.path)) {
    const host = await CONNECT[store.generation](askUntilItFails(endpoint), endpoint.pid, store)
    if (host) return host
  }
  return undefined
}

/** The rest of those that serve the store and answer. On a migrated store they may be of either generation. */
export async function connectOtherHosts(store: Store, first: Host | undefined): Promise<Host[]> {
  // Without a first, those of the store's own generation have been tried already.
  const generations = new Set<Generation>(first ? [store.generation] : [])
  if (store.migrated) generations.add('v1')
  const hosts = new Map<number, Host>()
  for (const endpoint of endpointsServing(store.path)) {
    for (const generation of generations) {
      if (endpoint.pid === first?.pid || hosts.has(endpoint.pid)) break
      const host = await CONNECT[generation](askUntilItFails(endpoint), endpoint.pid, store)
      if (host) hosts.set(host.pid, host)
    }
  }
  return [...hosts.values()]
}

/** A hung host costs a batch one time-out, not one for each session. */
function askUntilItFails(endpoint: Endpoint): Ask {
  let failed = false
  return async (path, call) => {
    const reply = failed ? undefined : await callHost(endpoint, path, call)
    failed ||= reply === undefined && !call?.optional
    return reply
  }
}
