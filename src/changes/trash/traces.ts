// What else holds the text of sessions that are about to be erased. It has to be found while their rows can be read.

import { basename } from 'node:path'
import type { Message } from '../../model/message.ts'
import { describeFormat } from '../../opencode/describe.ts'
import { OutputFinder, storageFinder } from '../../opencode/files.ts'
import { everyStore } from '../../opencode/locate.ts'
import { covers, holdsMessage } from '../../opencode/messages/compare.ts'
import { readMessages } from '../../opencode/messages/conversation.ts'
import { messagesMadeAt, savedRelatives } from '../../opencode/rows/save.ts'
import { hasSession } from '../../opencode/sessions/lookup.ts'
import { generationsOf, openStore, type Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { DAMAGED_FILE, listOldFiles, listSnapshots } from '../../state/snapshots.ts'
import { RESTORABLE, selectEntries, type Traces, type TrashEntry, withTrashed } from '../../state/trash.ts'
import { readUndoFile } from '../../state/undo-file.ts'
import type { Workspace } from '../workspace/workspace.ts'

/** What is known of one entry. Each place that is looked into adds to it. */
interface Reading {
  entry: TrashEntry
  traces: Traces
  /** The first message of each session. Whatever holds copies of its messages starts with the same one. */
  openings: Message[]
  /** The output files that nothing else is known to need, by the time of the message that they belong to. */
  outputs: Map<number, string[]>
  /** The sessions that no other store or trash entry is known to have. */
  unshared: Set<string>
}

/** Each entry with its traces. A permanent entry's rows are still in the store, and the others' in the trash. */
export function findTraces({ db, store, task }: Workspace, entries: readonly TrashEntry[]): TrashEntry[] {
  const finder = new OutputFinder()
  const { copies, others, close } = openCopies(store)
  try {
    const oldFiles = copies.flatMap(({ kind, opened }) => (kind === 'reclaim' && opened ? generationsOf(opened) : []))
    const readings = entries.map((entry, index) => {
      task.progress('Looking for other copies', index, entries.length)
      const read = (stores: Store[]): Reading => readEntry(entry, stores, finder, oldFiles)
      return entry.permanent ? read(generationsOf(store)) : withTrashed(store, entry, read)
    })

    const erased = new Set(entries.map(({ entryId }) => entryId))
    const kept = selectEntries(db, `WHERE ${RESTORABLE}`).filter(({ entryId }) => !erased.has(entryId))
    const going = new Set(entries.flatMap(({ permanent, members }) => (permanent ? members : [])))
    for (const [reading, sharer] of sharersIn(store, kept, readings, going))
      share(reading, sharer, {
        kind: 'session',
        name: sharer.entry ? `${sharer.entry.id} in the trash` : sharer.session,
      })
    for (const other of others) {
      const withTrash = (undo: Database): Share[] =>
        sharersIn(other, selectEntries(undo, `WHERE ${RESTORABLE}`), readings)
      for (const [reading, sharer] of readUndoFile(other, withTrash) ?? sharersIn(other, [], readings))
        share(reading, sharer, { kind: 'store', name: other.path })
    }
    for (const { path, kind, opened } of copies) {
      // One that cannot be read may hold them.
      for (const { traces } of opened ? sharersIn(opened, [], readings).map(([reading]) => reading) : readings)
        traces.holders.push({ kind, name: path })
    }

    const storage = storageFinder()
    return readings.map(({ entry, traces, outputs, unshared }) => ({
      ...entry,
      traces: { ...traces, files: [...outputs.values(), ...Array.from(unshared, storage)].flat() },
    }))
  } finally {
    close()
  }
}

interface Copies {
  /** The store's backups and old files. One that cannot be read is not opened. */
  copies: { path: string; kind: string; opened: Store | undefined }[]
  /** The other stores. */
  others: Store[]
  close(): void
}

/** Opens the files that may have the same history as a store, and that an erase leaves alone. */
export function openCopies(store: Store): Copies {
  const ours = [
    ...listSnapshots(store.path).filter(({ kind }) => kind === 'backup' || kind === DAMAGED_FILE),
    ...listOldFiles(store.path),
  ]
  const copies = ours.map(({ path, kind }) => ({
    path,
    kind,
    opened: kind === DAMAGED_FILE ? undefined : openIfReadable(path),
  }))
  const others = everyStore().flatMap((path) => (path === store.path ? [] : (openIfReadable(path) ?? [])))
  const close = (): void => {
    for (const opened of [...others, ...copies.map((copy) => copy.opened)]) opened?.close()
  }
  return { copies, others, close }
}

function openIfReadable(path: string): Store | undefined {
  try {
    return openStore(path)
  } catch {
    return undefined
  }
}

function readEntry(entry: TrashEntry, stores: Store[], finder: OutputFinder, oldFiles: Store[]): Reading {
  const traces: Traces = { files: [], holders: [], erasedCopies: [] }
  const { openings, outputs }: Pick<Reading, 'openings' | 'outputs'> = { openings: [], outputs: new Map() }
  for (const id of entry.members) {
    for (const store of stores) {
      let opening: Message | undefined
      for (const message of readMessages(store, store.reader.messageIds(id))) {
        if (message.role === 'user' || message.role === 'shell') opening ??= message
        const { certain, possible } = finder.filesOf(message)
        if (certain.length > 0) outputs.set(message.created, [...(outputs.get(message.created) ?? []), ...certain])
        traces.holders.push(...possible.map((name) => ({ kind: 'output', name })))
      }
      if (opening) openings.push(opening)
    }
    for (const old of oldFiles) {
      if (!hasSession(old, id) || !stores.some((store) => covers(store, old, id))) continue
      traces.erasedCopies.push({ file: basename(old.path), generation: describeFormat(old).generation, session: id })
    }
  }
  return { entry, traces, openings, outputs, unshared: new Set(entry.members) }
}

/** A session that stays and has some of the same text: another version, a fork, a copy or a sub-agent. */
interface Sharer {
  session: string
  /** Where it is in the trash. */
  entry?: TrashEntry
  /** The times of those of its messages that may be copies. */
  times: Set<number>
}
type Share = [Reading, Sharer]

/** Looks in a store, less the sessions that are `going`, and in these entries of its trash. */
function sharersIn(store: Store, trash: TrashEntry[], readings: Reading[], going = new Set<string>()): Share[] {
  const wanted = readings.flatMap(({ openings, outputs }) => [
    ...openings.map(({ created }) => created),
    ...outputs.keys(),
  ])
  const made = messagesMadeAt(store, trash, wanted).filter(({ sessionId, entryId }) => entryId || !going.has(sessionId))
  const [byTime, bySession] = [Map.groupBy(made, ({ time }) => time), Map.groupBy(made, ({ sessionId }) => sessionId)]
  const entries = new Map<unknown, TrashEntry>(trash.map((entry) => [entry.entryId, entry]))
  const relatives = Map.groupBy(savedRelatives(store, trash), ({ relativeId }) => relativeId)
  const tables = generationsOf(store)

  return readings.flatMap((reading) => {
    const { members } = reading.entry
    const copies = reading.openings.flatMap((opening) =>
      (byTime.get(opening.created) ?? []).filter(({ sessionId, entryId }) => {
        const holds = (stores: Store[]): boolean => stores.some((holder) => holdsMessage(holder, sessionId, opening))
        const entry = entries.get(entryId)
        return entry ? withTrashed(store, entry, holds) : holds(tables)
      }),
    )
    const versions = members.filter((id) => !going.has(id) && tables.some((holder) => hasSession(holder, id)))
    const found: { sessionId: string; entryId?: number }[] = [
      ...copies,
      ...versions.map((sessionId) => ({ sessionId })),
      ...members.flatMap((id) => relatives.get(id) ?? []),
    ]
    return found.map(({ sessionId, entryId }): Share => {
      const times = new Set(bySession.get(sessionId)?.map(({ time }) => time))
      return [reading, { session: sessionId, entry: entries.get(entryId), times }]
    })
  })
}

/** Leaves the host's files that a sharer may still need. */
function share(
  { traces, outputs, unshared }: Reading,
  { session, times }: Sharer,
  holder: Traces['holders'][number],
): void {
  traces.holders.push(holder)
  unshared.delete(session)
  for (const time of times) outputs.delete(time)
}
