// What the index takes from a session. This runs on any thread, and leaves the writer only the inserting.

import { crc32 } from 'node:zlib'
import type { Role } from '../../model/message.ts'
import { readMessages } from '../../opencode/messages/conversation.ts'
import type { SessionVersion } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import { maskSecrets } from '../../support/secrets.ts'
import { fold } from '../../support/text.ts'
import {
  isSearchCall,
  isSkipped,
  maskedText,
  originalText,
  type Passage,
  passagesOf,
  titlePassages,
  touchedPaths,
  withBlankMasks,
} from '../text/passages.ts'
import { indexedText } from '../text/words.ts'
import { KINDS } from './schema.ts'

/** A message, or with an empty id and no role the session's title. */
export interface Said {
  id: string
  role: Role | null
  time: number
  skipped: boolean
  passages: Passage[]
}

/** By the id of a message. */
export type Versions = Map<string, number>

/** What a session touched and which models replied in it: masked and folded, a line each. */
export interface Names {
  paths: string
  models: string
}

/** In the order of the conversation. Relative paths are resolved as they are read, so a move makes each a new version. */
export function messageVersions({ reader }: Store, { id, directory, root }: SessionVersion): Versions {
  const place = crc32(`${directory}\n${root}`)
  return new Map(
    reader
      .messageVersions(id)
      .reverse()
      .map(({ id, version }) => [id, version + place]),
  )
}

/** Gives the title to `take`, and then each of these messages. */
export function readSession(
  store: Store,
  session: SessionVersion,
  ids: Iterable<string>,
  withOutput: boolean,
  take: (said: Said) => void,
): Names {
  const [paths, models] = [new Set<string>(), new Set<string>()]
  take({ id: '', role: null, time: session.updated, skipped: false, passages: titlePassages(session) })
  for (const message of readMessages(store, ids)) {
    const { id, role, created, model } = message
    for (const path of touchedPaths(message, session)) paths.add(path)
    if (model) models.add(model)
    take({ id, role, time: created, skipped: isSkipped(message), passages: passagesOf(message, withOutput) })
  }
  const lines = (names: Set<string>): string => fold(maskSecrets([...names].join('\n')))
  return { paths: lines(paths), models: lines(models) }
}

export interface Entry {
  /** Its place among its message's passages. */
  position: number
  kind: number
  tool: string | null
  length: number
  /** For the tokenizer. */
  text: string
}

export interface MessageExtract extends Omit<Said, 'passages'> {
  passages: number
  entries: Entry[]
  version: number
  /** Differs whenever anything else here does. */
  digest: number
}

/** Its names and figures are those of the messages that were read. */
export interface SessionExtract extends Names {
  messages: MessageExtract[]
  /** The ids of those that were not. */
  unchanged: string[]
  passages: number
  /** The time of its last message. */
  last: number
}

function kindFor(passage: Passage, role: Role | null): number {
  if (isSearchCall(passage)) return KINDS.searchCall
  if (passage.source === 'conversation') return role === 'user' ? KINDS.prompt : KINDS.reply
  return { title: KINDS.title, 'tool input': KINDS.input, 'tool output': KINDS.output }[passage.source]
}

/** The texts under which a passage is indexed, by kind. */
export function versionsOf(passage: Passage, role: Role | null): [kind: number, text: string][] {
  const [kind, masked, original] = [kindFor(passage, role), maskedText(passage), originalText(passage)]
  return masked === original
    ? [[kind, original]]
    : [
        [kind, withBlankMasks(masked)],
        [KINDS.secret, original],
      ]
}

/** What to index of a passage: for each of its versions that is wanted, its kind and length and the tokenizer's text. */
export type Indexer = (passage: Passage, said: Said) => Pick<Entry, 'kind' | 'length' | 'text'>[]

const everyWord: Indexer = (passage, { role }) =>
  versionsOf(passage, role).map(([kind, text]) => ({ kind, length: text.length, text: indexedText(text) }))

/** Reads only the messages that differ from those that the index holds, unless one of those is gone. */
export function extractSession(
  store: Store,
  session: SessionVersion,
  held: Versions = new Map(),
  { indexer = everyWord, withOutput = false } = {},
): SessionExtract {
  const versions = messageVersions(store, session)
  // The files that a removed message touched can be dropped only by reading the others.
  const isGrown = held.keys().every((id) => versions.has(id))
  const { unchanged = [], changed = [] } = Object.groupBy(versions.keys(), (id) =>
    isGrown && held.get(id) === versions.get(id) ? 'unchanged' : 'changed',
  )

  const messages: MessageExtract[] = []
  let [passages, last] = [0, session.created]
  const names = readSession(store, session, changed, withOutput, (said) => {
    const { id, role, time, skipped } = said
    const entries = said.passages.flatMap((passage, position) =>
      indexer(passage, said).map((entry) => ({ ...entry, position, tool: passage.tool?.name ?? null })),
    )
    const version = versions.get(id) ?? 0
    const described = entries.map(({ position, kind, tool, text }) => `${position} ${kind} ${tool} ${text}`)
    const digest = crc32([version, time, role, skipped, ...described].join('\n')) | 0
    messages.push({ id, role, time, skipped, passages: said.passages.length, entries, version, digest })
    passages += said.passages.length
    if (role !== null) last = Math.max(last, time)
  })
  return { ...names, messages, unchanged, passages, last }
}
