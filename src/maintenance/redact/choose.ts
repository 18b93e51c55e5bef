// From what the user chose to a redaction, which holds none of the text.

import type { Message, Part } from '../../model/message.ts'
import { OutputFinder, sessionFiles } from '../../opencode/files.ts'
import { namesOf, outputFileName } from '../../opencode/redaction/edit-data.ts'
import type { Redaction } from '../../opencode/redaction/redactor.ts'
import { readBlobs } from '../../opencode/rows/blobs.ts'
import type { Store } from '../../opencode/store.ts'
import type { ListedSecret } from '../../secrets/distinct.ts'
import { scanSecrets, sessionScope } from '../../secrets/list.ts'
import { UserError } from '../../support/errors.ts'
import { formatBytes, plural } from '../../support/format.ts'
import { canonical, fingerprintsOf, REDACTED, SHORTEST_TEXT, saltedDigest } from '../../support/secrets/fingerprints.ts'
import { looksGenerated } from '../../support/secrets/judge.ts'
import { halvesOf } from '../../support/secrets/worth.ts'
import type { Task } from '../../support/task.ts'
import { oneLine } from '../../support/text.ts'

export type Choice =
  /** Handles from `listSecrets`. None means all that it lists. */
  { secrets: readonly string[] } | { text: string } | { partId: string }

export interface Chosen {
  /** Such as `2 secrets`. */
  what: string
  secrets: ListedSecret[]
  redaction: Redaction
  /** What could not be searched for secrets. */
  notes: string[]
}

interface Wanted extends Pick<Chosen, 'what'> {
  secrets?: ListedSecret[]
  notes?: string[]
  texts: string[]
  names?: string[]
}

export const TEXT_LIMIT = 10 * 1024 * 1024
/** A shorter message, such as "go on", is said in many sessions. */
const SHORTEST_PART = 20
/** A shorter output, such as "Edit applied", is that of many calls. */
const SHORTEST_OUTPUT = 200

export async function choose(store: Store, choice: Choice, session: string | undefined, task: Task): Promise<Chosen> {
  const sessions = sessionScope(store, session)
  const wanted =
    'secrets' in choice
      ? await chooseSecrets(store, choice.secrets, sessions, task)
      : 'text' in choice
        ? chooseText(choice.text)
        : choosePart(store, choice.partId, sessions)
  const salt = crypto.randomUUID()
  const redaction = {
    salt,
    texts: [...new Set(wanted.texts)].flatMap((text) => fingerprintsOf(text, salt)),
    names: (wanted.names ?? []).map((name) => saltedDigest(salt, name)),
    scope: sessions ? ownersIn(store, sessions) : null,
  }
  return { what: wanted.what, secrets: wanted.secrets ?? [], redaction, notes: wanted.notes ?? [] }
}

/** The sessions, and the files and blobs that are theirs alone. */
function ownersIn(store: Store, sessions: string[]): string[] {
  const { outputs, storage } = sessionFiles(store, sessions)
  const blobs = readBlobs(store).filter(
    ({ sessionIds }) => sessionIds.length > 0 && sessionIds.every((id) => sessions.includes(id)),
  )
  return [...sessions, ...[...outputs, ...storage].map(outputFileName), ...blobs.map(({ hash }) => `media:${hash}`)]
}

/** A value of one word is also taken as it would stand in a URL. */
const spellings = (text: string): string[] =>
  /\s/.test(text) ? [text] : [text, encodeURIComponent(text.toWellFormed())]

async function chooseSecrets(
  store: Store,
  handles: readonly string[],
  sessions: string[] | undefined,
  task: Task,
): Promise<Wanted> {
  const { known, notes } = await scanSecrets(store, { sessions }, task)
  const present = new Set(known.map(({ listed }) => listed.handle))
  const unknown = handles.findIndex((handle) => !present.has(handle))
  // What was typed is not repeated, since it may be the secret itself.
  if (unknown >= 0) {
    const which = handles.length > 1 ? `Handle ${unknown + 1} of ${handles.length}` : 'That handle'
    throw new UserError(`${which} is not that of any secret here; opencode-session secrets --all lists them.`)
  }
  const chosen = known.filter(({ listed }) =>
    handles.length > 0 ? handles.includes(listed.handle) : listed.confidence !== 'unlikely',
  )
  return {
    what: plural(chosen.length, 'secret'),
    secrets: chosen.map(({ listed }) => listed),
    notes,
    texts: chosen.flatMap(({ texts }) => texts.flatMap(spellings)).filter((text) => !REDACTED.includes(text)),
  }
}

/** The lines of a key are taken by themselves too, since tools put line numbers and signs between them. */
function withKeyLines(text: string): string[] {
  const lines = text.split('\n').map((line) => line.trim())
  return [text, ...lines.filter((line) => /^[\w+/=-]{20,}$/.test(line) && looksGenerated(line))]
}

function chooseText(given: string): Wanted {
  const text = given.trim()
  if (text.length > TEXT_LIMIT)
    throw new UserError(`The text is over the limit of ${formatBytes(TEXT_LIMIT)}; give a part of it.`)
  if (canonical(text).length < SHORTEST_TEXT)
    throw new UserError(
      `The text has fewer than ${SHORTEST_TEXT} characters, so it would match ordinary words; give more of it.`,
    )
  if (REDACTED.includes(text))
    throw new UserError(`${REDACTED} is what replaces a text, so it cannot be redacted itself.`)
  const texts = [text, text.replaceAll('\r\n', '\n'), text.replace(/\r?\n/g, '\r\n')].flatMap(withKeyLines)
  return { what: 'the text', texts: [...texts, ...halvesOf(text)].flatMap(spellings) }
}

function requirePart({ reader }: Store, partId: string): { message: Message; part: Part } {
  const message = reader.message(reader.locate(partId)?.messageId ?? '')
  const part = message?.parts.find(({ id }) => id === partId)
  if (message && part) return { message, part }
  const parts = message?.parts.flatMap(({ id, type }) => (type === 'marker' ? [] : `${id} (${type})`)) ?? []
  const hint = parts.length > 0 ? `that message has ${parts.join(', ')}` : 'search and show give the ids of parts'
  // Anything else may be the secret itself, typed where it does not belong.
  const named = /^(?:msg|prt)_/.test(partId) ? ` ${oneLine(partId)}` : ' with that id'
  throw new UserError(`There is no part${named}; ${hint}.`)
}

function choosePart(store: Store, partId: string, sessions: string[] | undefined): Wanted {
  const { message, part } = requirePart(store, partId)
  if (sessions && !sessions.includes(message.sessionId))
    throw new UserError(`The part ${partId} is in ${message.sessionId}, not in that session.`)
  if (part.type === 'text' || part.type === 'reasoning') {
    if (part.text.trim().length < SHORTEST_PART)
      throw new UserError(
        `The part ${partId} is so short that other messages may say the same; to redact it in all of them, use --text-from.`,
      )
    return { what: `the ${part.type} ${partId}`, texts: [part.text.trim()] }
  }
  const names = namesOf(part)
  if (names.length === 0) throw new UserError(`The part ${partId} has no text, call or stored attachment to redact.`)
  if (part.type !== 'tool') return { what: `the attachment ${partId}`, texts: [], names }

  const files = new OutputFinder().filesOf({ ...message, parts: [part] }).certain
  return {
    what: `the ${oneLine(part.name, 40)} call ${partId}`,
    texts: part.output.length >= SHORTEST_OUTPUT ? [part.output.trim()] : [],
    names: [...names, ...files.map(outputFileName)],
  }
}
