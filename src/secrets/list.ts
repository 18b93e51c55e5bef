// Each distinct secret in a store, with where it is and who was sent it.

import { spread } from '../cache/threads.ts'
import { outputFiles, sessionFiles } from '../opencode/files.ts'
import { MESSAGE_LIMIT } from '../opencode/messages/parse.ts'
import { textRowBatches } from '../opencode/redaction/text-rows.ts'
import { findSession, requireSession } from '../opencode/sessions/lookup.ts'
import { treeIds } from '../opencode/sessions/tree.ts'
import { generationsOf, isOnDisk, type Store, withStore } from '../opencode/store.ts'
import { canonical, fingerprintsOf, saltedDigest, TextFinder } from '../support/secrets/fingerprints.ts'
import { type Confidence, confidenceOf, previewOf } from '../support/secrets/worth.ts'
import { maskSecrets } from '../support/secrets.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { oneLine } from '../support/text.ts'
import { MODULE, type Sighting, sightSecrets } from './sightings.ts'

export interface SecretsRequest {
  store: string
  /** Looks only in this session and its sub-agents. */
  session?: string
  /** Also lists placeholders, test values and ordinary words. */
  all?: boolean
}

export interface ListedSecret {
  /** The same for a secret in a store each time. `redact` chooses by it. */
  handle: string
  kind: string
  confidence: Confidence
  /** A few of its characters. */
  preview: string
  occurrences: number
  /** Such as `tool output` or `title`. */
  places: string[]
  sessions: { id: string; label: string }[]
  /** The host's output files. */
  files: string[]
  /** Those that replied in a session once it was there. */
  providers: string[]
}

export interface SecretList {
  secrets: ListedSecret[]
  /** How many unlikely ones were left out. */
  unlisted: number
  notes: string[]
}

/** With its text, which must not leave the core. */
export interface KnownSecret {
  listed: ListedSecret
  /** What to redact in order to be rid of it. */
  texts: string[]
}

const FILES_PER_BATCH = 200
const ORDER: Confidence[] = ['sure', 'likely', 'unlikely']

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
  sessions?: string[]
  /** Only what a transcript or an export can hold, which the event log and the output files are not. */
  savedOnly?: boolean
  threads?: number
  /** A larger row is skipped. */
  rowLimit?: number
}

/** The surest first, and of those the most widespread. */
export async function scanSecrets(
  store: Store,
  { sessions, savedOnly, threads, rowLimit = MESSAGE_LIMIT }: Scan,
  task: Task,
): Promise<{ known: KnownSecret[]; notes: string[] }> {
  const files = savedOnly ? [] : sessions ? sessionFiles(store, sessions).outputs : outputFiles()
  const fileBatches = Map.groupBy(files, (_, index) => Math.floor(index / FILES_PER_BATCH)).values()
  const items = [
    ...textRowBatches(store, sessions, savedOnly).map((batch) => ({ ...batch, rowLimit })),
    ...fileBatches.map((some) => ({ files: some })),
  ]
  const job = { module: MODULE, work: sightSecrets, mostThreads: isOnDisk(store) ? threads : 1 }

  const byHandle = new Map<string, Sighting[]>()
  const notes: string[] = []
  let done = 0
  const tick = (): void => task.progress('Looking for secrets', done, items.length)
  for await (const { sightings, skipped } of spread(store, job, items, tick)) {
    done++
    notes.push(...skipped)
    for (const sighting of sightings) {
      const handle = saltedDigest(store.path, canonical(sighting.value)).slice(0, 8)
      byHandle.get(handle)?.push(sighting) ?? byHandle.set(handle, [sighting])
    }
  }

  const providers = savedOnly ? () => [] : providerFinder(store)
  const known = [...byHandle].flatMap(([handle, sightings]) => describe(handle, sightings, providers))
  // A title can hold a password where nothing gives it away.
  const finder = finderOf(known)
  for (const session of known.flatMap(({ listed }) => listed.sessions))
    session.label = safeLabel(store, session.id, finder)
  const rank = ({ listed }: KnownSecret): number => ORDER.indexOf(listed.confidence)
  known.sort((a, b) => rank(a) - rank(b) || b.listed.occurrences - a.listed.occurrences)
  return { known, notes: distinct(notes) }
}

export function finderOf(known: readonly KnownSecret[]): TextFinder {
  const texts = known.flatMap((secret) => secret.texts).flatMap((text) => fingerprintsOf(text, ''))
  return new TextFinder([{ salt: '', texts }])
}

/** A label that was cut may end inside a secret, so its last word goes. */
export function safeLabel(store: Store, id: string, finder: TextFinder): string {
  const [session] = generationsOf(store).flatMap((tables) => findSession(tables, id) ?? [])
  const label = session?.title ?? session?.label.replace(/\S*…$/, '…') ?? id
  return oneLine(maskSecrets(finder.redactText(label)))
}

const distinct = <Value>(values: Value[]): Value[] => [...new Set(values)]

function describe(handle: string, sightings: Sighting[], providers: (one: Sighting) => string[]): KnownSecret | [] {
  const best = sightings.find(({ sure }) => sure) ?? sightings[0]
  if (!best) return []
  const { value, kind } = best
  // A key's lines are redacted one by one, since tools put line numbers and signs between them.
  const texts =
    kind === 'private key' ? value.split('\n') : [value, ...sightings.map(({ spelling }) => spelling.trim())]
  const listed: ListedSecret = {
    handle,
    kind,
    confidence: confidenceOf(value, best),
    preview: oneLine(previewOf(value, best)),
    occurrences: sightings.length,
    places: distinct(sightings.map(({ place }) => place)).sort(),
    sessions: distinct(sightings.flatMap(({ session }) => session || [])).map((id) => ({ id, label: '' })),
    files: distinct(sightings.flatMap(({ file }) => file ?? [])),
    providers: distinct(sightings.flatMap(providers)).sort(),
  }
  return { listed, texts: distinct(texts) }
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
