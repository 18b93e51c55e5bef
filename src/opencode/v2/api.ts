import { fields, isFields, optionalText, text } from '../../support/narrow.ts'
import { isFolder } from '../../support/paths.ts'
import { type Connect, OPENING, removal, succeeds } from '../api/host.ts'
import { internals } from '../internals.ts'
import { findSession } from '../sessions/lookup.ts'

export const connect: Connect = async (ask, pid, store) => {
  if (fields(await ask('/api/info')).pid !== pid) return undefined
  const route = (id: string): string => `/api/session/${encodeURIComponent(id)}`
  const patch = (id: string, body: unknown): Promise<boolean> => succeeds(ask(route(id), { method: 'PATCH', body }))

  const inLocation = (directory: string): string => `?location[directory]=${encodeURIComponent(directory)}`

  async function move(id: string, directory: string): Promise<boolean> {
    // The host moves a session by waking it, which would also send whatever waits in its inbox.
    const hasInput =
      internals(store).schema.has('session_inbox') &&
      internals(store).db.get('SELECT 1 FROM session_inbox WHERE session_id = ?', id)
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
    async fork(id, before) {
      const reply = await ask(`${route(id)}/fork`, {
        method: 'POST',
        body: { before },
        optional: true,
        timeout: 120_000,
      })
      return optionalText(fields(fields(reply).data).id)
    },
    announce: async () => false,
  }
}
