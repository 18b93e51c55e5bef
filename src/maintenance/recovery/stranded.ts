import { basename } from 'node:path'
import { type Find, findStranded, isLastResort } from '../../changes/incoming/find.ts'
import type { Generation, Session } from '../../model/session.ts'
import { openV1Tables } from '../../opencode/convert/migration.ts'
import { describeFormat } from '../../opencode/describe.ts'
import { holdsJsonHistory } from '../../opencode/import/storage.ts'
import { countMessages } from '../../opencode/messages/conversation.ts'
import { canTransfer } from '../../opencode/rows/transfer.ts'
import { withCost } from '../../opencode/sessions/cost.ts'
import { hasSession, requireSession } from '../../opencode/sessions/lookup.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import { seenIds } from '../../state/history.ts'
import { readUndoFile } from '../../state/undo-file.ts'
import { UserError } from '../../support/errors.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { oneLine } from '../../support/text.ts'
import { onlyCopyTest } from './only-copies.ts'
import { withSources } from './sources.ts'

export interface StrandedRequest {
  /** The store in use. */
  store: string
  /** Looks in this file or backup folder only. */
  from?: string
  /** Looks at a backup folder as it was at this time. */
  asOf?: number
}

export interface StrandedSession extends Session {
  /** Where to read it. */
  source: { store: string; generation: Generation }
  reason: 'v1-only' | 'continued' | 'other-store' | 'snapshot' | 'json-files' | 'backup'
  /** The reason in words. */
  why: string
  /** With those of its sub-agents. */
  messages: number
  subagents: number
  /** Whether it would come in under a new id, beside the session that has its own. */
  copy: boolean
  /** Whether the store has the start of it, to which the rest would be added. */
  extends: boolean
  /** It was in the store in use, and was deleted from it. */
  deleted: boolean
  recoverable: boolean
}

export interface StrandedList {
  sessions: StrandedSession[]
  notes: string[]
}

/** Sessions that the store in use does not show, or not in full; the last used first. */
export function listStranded(
  request: StrandedRequest & { ids?: readonly string[] },
  task: Task = UNWATCHED,
): Promise<StrandedList> {
  return withStore(request.store, (target) => {
    const notes: string[] = []
    const seen = readUndoFile(target, seenIds) ?? new Set()
    const isOnlyCopy = onlyCopyTest(target)
    // Every delete leaves the session in a snapshot, which is no reason to go on showing it.
    const isWorthShowing = (find: Find): boolean =>
      !isLastResort(find.source) || (find.source.kind === 'old file' ? isOnlyCopy(find) : !seen.has(find.arrivesAs))
    return withSources(target, { ...request, task }, notes, (sources) => {
      const sessions = findStranded({ target, sources, ids: request.ids, task, notes })
        .filter(isWorthShowing)
        .map((find) => describeFind(target, find, seen))
      return { sessions: sessions.sort((a, b) => b.updated - a.updated), notes }
    })
  })
}

export function describeFind(target: Store, find: Find, seen: ReadonlySet<string>): StrandedSession {
  const { store } = find.source
  const isSeen = seen.has(find.arrivesAs)
  return {
    ...withCost(store, requireSession(store, find.id)),
    source: { store: store.path, generation: describeFormat(store).generation },
    ...cause(target, find),
    messages: countMessages(store, find.members),
    subagents: find.members.length - 1,
    copy: find.copySeed !== null,
    extends: find.extension !== undefined,
    deleted: !find.extension && (find.source.isDeleted?.(find.id, isSeen) ?? isSeen),
    recoverable: canTransfer(store, target),
  }
}

function cause(target: Store, { source, id }: Find): Pick<StrandedSession, 'reason' | 'why'> {
  const file = oneLine(basename(source.store.path))
  const present = hasSession(target, id)
  if (source.store.path === target.path) {
    return present
      ? { reason: 'continued', why: 'continued in OpenCode 1' }
      : { reason: 'v1-only', why: 'only in the v1 tables' }
  }
  if (holdsJsonHistory(source.store.path))
    return { reason: 'json-files', why: `${present ? 'continued in' : 'in'} the JSON files of an OpenCode before 1.2` }
  if (source.kind === 'backup') return { reason: 'backup', why: `in the backup ${file}` }
  if (source.kind !== 'store') return { reason: 'snapshot', why: `in the snapshot ${file}` }
  return { reason: 'other-store', why: `${present ? 'continued in' : 'in'} ${file}` }
}

export function notStranded(id: string): UserError {
  return new UserError(
    `No stranded session has the id "${oneLine(id, 80)}"; opencode-session stranded lists the exact ids.`,
  )
}

/** The one place in which all of these stranded sessions can be read. */
export async function locateStranded(
  request: StrandedRequest & { ids: readonly string[] },
): Promise<StrandedSession['source']> {
  const { sessions } = await listStranded(request)
  const places = request.ids.map((id) => {
    const session = sessions.find((stranded) => stranded.id === id)
    if (session?.reason === 'backup')
      throw new UserError(`${id} is in a backup folder; read it with stranded ID --from DIR, or recover it to save it.`)
    if (session) return session.source
    throw notStranded(id)
  })
  const [place] = places
  if (place && places.every(({ store, generation }) => store === place.store && generation === place.generation))
    return place
  throw new UserError('These sessions are stranded in different stores; name them one at a time.')
}

/** Runs `work` on the store in which a stranded session can be read, which for a backup exists only meanwhile. */
export function withStranded<Result>(
  request: StrandedRequest & { id: string },
  work: (store: Store, source: StrandedSession['source']) => Result | Promise<Result>,
): Promise<Result> {
  const search = { ids: [request.id], task: UNWATCHED, notes: [] }
  return withStore(request.store, (target) =>
    withSources(target, { ...request, ...search }, search.notes, (sources) => {
      const find = findStranded({ target, sources, ...search }).find(({ id }) => id === request.id)
      if (!find) throw notStranded(request.id)
      return work(find.source.store, describeFind(target, find, new Set()).source)
    }),
  )
}

/** The sessions of a migrated store, sub-agents included, whose v1 rows hold something that its v2 tables do not. */
export function strandedV1Ids(target: Store): string[] {
  if (!describeFormat(target).migrated) return []
  const store = openV1Tables(target.path)
  try {
    const sources = [{ store, kind: 'store' as const, named: false }]
    return findStranded({ target, sources, task: UNWATCHED, notes: [] }).flatMap(({ members }) => members)
  } finally {
    store.close()
  }
}
