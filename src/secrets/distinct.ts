// From sightings to the distinct secrets that they are of.

import { canonical, saltedDigest } from '../support/secrets/fingerprints.ts'
import { type Confidence, confidenceOf, halvesOf, previewOf } from '../support/secrets/worth.ts'
import { oneLine } from '../support/text.ts'
import type { Sighting } from './sightings.ts'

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
  /** The host's output files, logs and prompt history. */
  files: string[]
  /** Those that replied in a session once it was there. */
  providers: string[]
}

/** With its text, which must not leave the core. */
export interface KnownSecret {
  listed: ListedSecret
  /** What to redact in order to be rid of it. */
  texts: string[]
}

export type SentSighting = Sighting & { providers: string[] }

const ORDER: Confidence[] = ['sure', 'likely', 'unlikely']

/** The surest first, and of those the most widespread. Their sessions have no labels yet. */
export function distinctSecrets(storePath: string, sightings: SentSighting[]): KnownSecret[] {
  const byHandle = Map.groupBy(sightings, ({ value }) => saltedDigest(storePath, canonical(value)).slice(0, 8))
  joinCutCopies(byHandle)
  const rank = ({ listed }: KnownSecret): number => ORDER.indexOf(listed.confidence)
  return [...byHandle]
    .flatMap(([handle, alike]) => describe(handle, alike))
    .sort((a, b) => rank(a) - rank(b) || b.listed.occurrences - a.listed.occurrences)
}

/** A token that is the start of just one other is a copy of it that was cut short, as OpenCode cuts long output. */
function joinCutCopies(byHandle: Map<string, SentSighting[]>): void {
  const tokens = [...byHandle].flatMap(([handle, sightings]) => {
    const value = sightings.find(({ sure }) => sure)?.value
    return value === undefined ? [] : { handle, value, sightings }
  })
  // In falling order, a text comes right after all those that start with it.
  tokens.sort((a, b) => (a.value < b.value ? 1 : -1))
  const wholes: typeof tokens = []
  for (const token of tokens) {
    const [whole, ...others] = wholes.slice(-2).filter(({ value }) => value.startsWith(token.value))
    if (whole && others.length === 0) {
      for (const sighting of token.sightings) whole.sightings.push(sighting)
      byHandle.delete(token.handle)
    } else wholes.push(token)
  }
}

const unique = <Value>(values: Value[]): Value[] => [...new Set(values)]

function describe(handle: string, sightings: SentSighting[]): KnownSecret | [] {
  const best = sightings.find(({ sure }) => sure) ?? sightings[0]
  if (!best) return []
  const { value, kind } = best
  // A key's lines are redacted one by one, since tools put line numbers and signs between them.
  const texts =
    kind === 'private key'
      ? unique(sightings.map((one) => one.value)).flatMap((body) => body.split('\n'))
      : [value, ...halvesOf(value), ...sightings.map(({ spelling }) => spelling.trim())]
  const listed: ListedSecret = {
    handle,
    kind,
    confidence: confidenceOf(value, best),
    preview: oneLine(previewOf(value, best)),
    occurrences: sightings.length,
    places: unique(sightings.map(({ place }) => place)).sort(),
    sessions: unique(sightings.flatMap(({ session }) => session || [])).map((id) => ({ id, label: '' })),
    files: unique(sightings.flatMap(({ file }) => file ?? [])),
    providers: unique(sightings.flatMap(({ providers }) => providers)).sort(),
  }
  return { listed, texts: unique(texts) }
}
