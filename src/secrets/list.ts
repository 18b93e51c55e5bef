// Each distinct secret in a store, with where it is and who was sent it.

import { spread } from '../cache/threads.ts'
import { outputFiles, sessionFiles, sharedHostFiles } from '../opencode/files.ts'
import { MESSAGE_LIMIT } from '../opencode/messages/parse.ts'
import { textRowBatches } from '../opencode/redaction/text-rows.ts'
import { findSession, requireSession } from '../opencode/sessions/lookup.ts'
import { treeIds } from '../opencode/sessions/tree.ts'
import { generationsOf, isOnDisk, type Store, withStore } from '../opencode/store.ts'
import { RESTORABLE, selectEntries, type TrashEntry, withTrashed } from '../state/trash.ts'
import { readUndoFileAlone } from '../state/undo-file.ts'
import { Cancelled, describeError } from '../support/errors.ts'
import { filesUnder } from '../support/file-chunks.ts'
import { fingerprintsOf, TextFinder } from '../support/secrets/fingerprints.ts'
import { MASK, maskSecrets } from '../support/secrets.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { oneLine } from '../support/text.ts'
import { distinctSecrets, type KnownSecret, type ListedSecret, type SentSighting } from './distinct.ts'
import { MODULE, type Sighting, type Sightings, sightSecrets } from './sightings.ts'

export interface SecretsRequest {
  store: string
  /** Looks only in this session and its sub-agents. */
  session?: string
  /** Also lists placeholders, test values and ordinary words. */
  all?: boolean
}

export interface SecretList {
  secrets: ListedSecret[]
  /** How many unlikely ones were left out. */
  unlisted: number
  notes: string[]
}

const FILES_PER_BATCH = 200

export function listSecrets(request: SecretsRequest, task: Task = UNWATCHED): Promise<SecretList> {
  return withStore(request.store, async (store) => {
    const { known, notes } = await scanSecrets(store, { sessions: sessionScope(store, request.session) }, task)
    const secrets = known
      .map(({ listed }) => listed)
      .filter(({ confidence }) => request.all || confidence !== 'unlikely')
    return { secrets, unlisted: known.length - secrets.length, notes }
  })
}

export function sessionScope(store: Store, id: string | undefined): string[] | undefined {
  return id === undefined ? undefined : treeIds(store, requireSession(store, id).id)
}

export interface Scan {
  /** Without them, it also reads the trash and the files that all sessions share. */
  sessions?: string[]
  /** Only what a transcript or an export can hold, which the event log and the output files are not. */
  savedOnly?: boolean
  threads?: number
  /** A larger row is skipped. */
  rowLimit?: number
}

export async function scanSecrets(
  store: Store,
  { sessions, savedOnly, threads, rowLimit = MESSAGE_LIMIT }: Scan,
  task: Task,
): Promise<{ known: KnownSecret[]; notes: string[] }> {
  const files = savedOnly
    ? []
    : sessions
      ? sessionFiles(store, sessions).outputs
      : [...outputFiles(), ...sharedHostFiles().flatMap(filesUnder)]
  const fileBatches = Map.groupBy(files, (_, index) => Math.floor(index / FILES_PER_BATCH)).values()
  const items = [
    ...textRowBatches(store, sessions, savedOnly).map((batch) => ({ ...batch, rowLimit })),
    ...fileBatches.map((some) => ({ files: some })),
  ]
  const job = { module: MODULE, work: sightSecrets, mostThreads: isOnDisk(store) ? threads : 1 }

  const sighted: SentSighting[] = []
  const notes: string[] = []
  let done = 0
  const tick = (): void => task.progress('Looking for secrets', done, items.length)
  const add = ({ sightings, skipped }: Sightings, providersOf: (one: Sighting) => string[]): void => {
    notes.push(...skipped)
    for (const one of sightings) sighted.push({ ...one, providers: providersOf(one) })
  }
  const providersOf = savedOnly ? () => [] : providerFinder(store)
  for await (const found of spread(store, job, items, tick)) {
    done++
    add(found, providersOf)
  }

  const trashed = new Map<string, TrashEntry>()
  const scanTrashed = (entry: TrashEntry, saved: Store): void => {
    for (const id of entry.members) trashed.set(id, entry)
    const sentTo = providerFinder(saved)
    for (const batch of textRowBatches(saved)) {
      const { sightings, skipped } = sightSecrets(saved, { ...batch, rowLimit }, tick)
      add({ sightings: sightings.map((one) => ({ ...one, place: 'trash' })), skipped }, sentTo)
    }
  }
  if (!sessions) notes.push(...readTrash(store, scanTrashed))

  const known = distinctSecrets(store.path, sighted)
  // A title can hold a password where nothing gives it away.
  const finder = finderOf(known)
  for (const session of known.flatMap(({ listed }) => listed.sessions)) {
    const entry = trashed.get(session.id)
    const labelIn = ([holder = store]: Store[]): string => safeLabel(holder, session.id, finder)
    session.label = entry ? withTrashed(store, entry, labelIn) : labelIn([store])
  }
  return { known, notes: [...new Set(notes)] }
}

/** Gives a note for what could not be read, so that the store's own secrets are still listed. */
function readTrash(store: Store, read: (entry: TrashEntry, saved: Store) => void): string[] {
  try {
    for (const entry of readUndoFileAlone(store.name, (db) => selectEntries(db, `WHERE ${RESTORABLE}`)) ?? [])
      withTrashed(store, entry, ([saved]) => saved && read(entry, saved))
    return []
  } catch (error) {
    if (error instanceof Cancelled) throw error
    return [`The trash was not searched in full. ${describeError(error)}`]
  }
}

export function finderOf(known: readonly KnownSecret[]): TextFinder {
  const texts = known.flatMap((secret) => secret.texts).flatMap((text) => fingerprintsOf(text, ''))
  return new TextFinder([{ salt: '', texts }])
}

/** A label that was cut may end inside a secret, so its last word goes. */
export function safeLabel(store: Store, id: string, finder: TextFinder): string {
  const [session] = generationsOf(store).flatMap((tables) => findSession(tables, id) ?? [])
  const label = session?.title ?? session?.label.replace(/\S*…$/, '…') ?? id
  return oneLine(maskSecrets(finder.redactText(label, MASK)))
}

function providerFinder(store: Store): (sighting: Sighting) => string[] {
  const lastReplies = new Map<string, Map<string, number>>()
  const read = (session: string): Map<string, number> => {
    const times = new Map<string, number>()
    for (const { reader } of generationsOf(store)) {
      for (const { role, model, created, completed } of reader.messagesForCounting(session)) {
        const provider = (role === 'assistant' || role === 'compaction') && model?.split('/')[0]
        if (provider) times.set(provider, Math.max(times.get(provider) ?? 0, completed ?? created))
      }
    }
    return times
  }
  return ({ session, sentFrom }) => {
    if (sentFrom === undefined) return []
    const times = lastReplies.get(session) ?? read(session)
    lastReplies.set(session, times)
    return [...times].flatMap(([provider, time]) => (time >= sentFrom ? provider : []))
  }
}
