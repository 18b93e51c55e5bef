// What else holds the text of sessions that are about to be erased. It has to be found while their rows can be read.

import { basename } from 'node:path'
import type { Message } from '../../model/message.ts'
import { describeFormat } from '../../opencode/describe.ts'
import { OutputFinder } from '../../opencode/files.ts'
import { covers, holdsMessage } from '../../opencode/messages/compare.ts'
import { readMessages } from '../../opencode/messages/conversation.ts'
import { messagesMadeAt } from '../../opencode/rows/save.ts'
import { hasSession } from '../../opencode/sessions/lookup.ts'
import { generationsOf, openStore, type Store } from '../../opencode/store.ts'
import { listOldFiles } from '../../state/snapshots.ts'
import { RESTORABLE, selectEntries, type Traces, type TrashEntry, withTrashed } from '../../state/trash.ts'
import type { Workspace } from '../workspace/workspace.ts'

/** What reading one entry's sessions gives. */
interface Reading {
  traces: Traces
  /** The first message of each session. Whatever holds copies of its messages starts with the same one. */
  openings: Message[]
  /** Output files, by the time of the message that they belong to. */
  outputs: Map<number, string[]>
}

/** Each entry with its traces. A permanent entry's rows are still in the store, and the others' in the trash. */
export function findTraces(workspace: Workspace, entries: readonly TrashEntry[]): TrashEntry[] {
  const { store, task } = workspace
  const finder = new OutputFinder()
  const oldFiles = listOldFiles(store.path).flatMap(({ path }) => openIfReadable(path))
  try {
    const readings = entries.map((entry, index) => {
      task.progress('Looking for other copies', index, entries.length)
      const read = (stores: Store[]): Reading => readSessions(stores, entry.members, finder, oldFiles)
      return entry.permanent ? read(generationsOf(store)) : withTrashed(store, entry, read)
    })
    const times = readings.flatMap(({ openings, outputs }) => [
      ...openings.map(({ created }) => created),
      ...outputs.keys(),
    ])
    const survivors = survivorsAt(workspace, entries, times)
    return readings.flatMap((reading, index) => {
      const entry = entries[index]
      return entry ? { ...entry, traces: withoutShared(workspace, reading, survivors) } : []
    })
  } finally {
    for (const oldFile of oldFiles) oldFile.close()
  }
}

function openIfReadable(path: string): Store[] {
  try {
    return generationsOf(openStore(path)).slice(0, 1)
  } catch {
    // It is then never taken to hold only what was erased.
    return []
  }
}

function readSessions(stores: Store[], members: string[], finder: OutputFinder, oldFiles: Store[]): Reading {
  const reading: Reading = {
    traces: { files: [], possibleFiles: [], sharers: [], erasedCopies: [] },
    openings: [],
    outputs: new Map(),
  }
  for (const id of members) {
    for (const store of stores) {
      let opening: Message | undefined
      for (const message of readMessages(store, store.reader.messageIds(id))) {
        if (message.role === 'user' || message.role === 'shell') opening ??= message
        const { certain, possible } = finder.filesOf(message)
        if (certain.length > 0)
          reading.outputs.set(message.created, [...(reading.outputs.get(message.created) ?? []), ...certain])
        reading.traces.possibleFiles.push(...possible)
      }
      if (opening) reading.openings.push(opening)
    }
    for (const old of oldFiles.flatMap(generationsOf)) {
      if (!hasSession(old, id) || !stores.some((store) => covers(store, old, id))) continue
      reading.traces.erasedCopies.push({
        file: basename(old.path),
        generation: describeFormat(old).generation,
        session: id,
      })
    }
  }
  return reading
}

/** A session that is not being erased, in the store or in an entry of the trash. */
interface Survivor {
  session: string
  entry?: TrashEntry
}

/** The other sessions that have a message made at one of these times, as a fork has for each message that it copied. */
function survivorsAt(
  { db, store }: Workspace,
  erased: readonly TrashEntry[],
  times: number[],
): Map<number, Survivor[]> {
  const going = new Set(erased.flatMap(({ permanent, members }) => (permanent ? members : [])))
  const erasedIds = new Set(erased.map(({ entryId }) => entryId))
  const kept = selectEntries(db, `WHERE ${RESTORABLE}`).filter(({ entryId }) => !erasedIds.has(entryId))
  const keptById = new Map(kept.map((entry) => [entry.entryId, entry]))
  const survivors = messagesMadeAt(store, kept, times)
    .filter(({ sessionId, entryId }) => entryId !== undefined || !going.has(sessionId))
    .map(({ time, sessionId, entryId = 0 }) => ({ time, session: sessionId, entry: keptById.get(entryId) }))
  return Map.groupBy(survivors, ({ time }) => time)
}

function withoutShared(
  { store }: Workspace,
  { traces, openings, outputs }: Reading,
  survivors: Map<number, Survivor[]>,
): Traces {
  const sharers = openings.flatMap((opening) =>
    (survivors.get(opening.created) ?? []).filter(({ session, entry }) => {
      const holds = (stores: Store[]): boolean => stores.some((holder) => holdsMessage(holder, session, opening))
      return entry ? withTrashed(store, entry, holds) : holds(generationsOf(store))
    }),
  )
  const isShared = (time: number): boolean =>
    survivors.get(time)?.some((survivor) => sharers.some(({ session }) => session === survivor.session)) === true
  return {
    ...traces,
    files: [...outputs].flatMap(([time, files]) => (isShared(time) ? [] : files)),
    sharers: sharers.map(({ session, entry }) => (entry ? `${entry.id} in the trash` : session)),
  }
}
