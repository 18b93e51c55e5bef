import { fields, isFields, optionalText } from '../../support/narrow.ts'
import { type Connect, OPENING, removal, succeeds } from '../api/host.ts'
import { internals } from '../internals.ts'
import { findSession } from '../sessions/lookup.ts'

export const connect: Connect = async (ask, pid, store) => {
  if (fields(await ask('/global/health')).healthy !== true) return undefined
  const inDirectory = (id: string): string =>
    `?directory=${encodeURIComponent(findSession(store, id)?.directory ?? '')}`
  const route = (id: string): string => `/session/${encodeURIComponent(id)}${inDirectory(id)}`
  const patch = (id: string, body: unknown): Promise<boolean> => succeeds(ask(route(id), { method: 'PATCH', body }))
  const storedTitle = (id: string): unknown => internals(store).db.value('SELECT title FROM session WHERE id = ?', id)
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
    // Its own fork counts the cost of the copied messages again, and copies tool calls that have no result.
    fork: async () => null,
    // Setting the title that it already has makes v1 publish the whole row.
    announce: (id) => patch(id, { title: storedTitle(id) }),
  }
}
