// The index holds which passages have which words, and where in them. It holds no text.
import { cachePath } from '../../cache/cache.ts'
import type { Role } from '../../model/message.ts'
import { SEARCH_ROLES } from '../query/request.ts'

export const INDEX_FILE = 'search.db'

export function indexPath(storePath: string): string {
  return cachePath(storePath, { file: INDEX_FILE })
}

/** A passage with a secret is indexed twice: masked under its own kind, and whole as a `secret`. */
export const KINDS = { title: 0, prompt: 1, reply: 2, input: 3, output: 4, secret: 5, searchCall: 6 } as const

const ROLES: readonly (Role | null)[] = SEARCH_ROLES

/** A role as it is stored, in one byte. Those that no search asks for are all alike. */
export const roleNumber = (role: Role | null): number => ROLES.indexOf(role)

// A passage's id is its session's number, then its ordinal, its size and its kind. So scoring needs no join, and a
// session is one range of ids.
export const SESSION_SHIFT = 30
const IDS_PER_SESSION = 2 ** SESSION_SHIFT
const SIZE_UNIT = 64

export function passageId(session: number, ordinal: number, length: number, kind: number): number {
  const size = Math.max(0, Math.min(7, Math.round(Math.log2(length / SIZE_UNIT))))
  return session * IDS_PER_SESSION + ordinal * 64 + size * 8 + kind
}

export const sessionOf = (id: number): number => Math.floor(id / IDS_PER_SESSION)
export const kindOf = (id: number): number => id & 7
/** In characters, to the nearest power of two. */
export const lengthOf = (id: number): number => SIZE_UNIT << ((id >> 3) & 7)

/** The first and last ids of these sessions' passages. Neighbours, as sub-agents mostly are, share a range. */
export function idRanges(sessions: readonly number[]): [first: number, last: number][] {
  const ranges: [number, number][] = []
  for (const session of sessions.toSorted((a, b) => a - b)) {
    const [first, last] = [session * IDS_PER_SESSION, (session + 1) * IDS_PER_SESSION - 1]
    const before = ranges.at(-1)
    if (before?.[1] === first - 1) before[1] = last
    else ranges.push([first, last])
  }
  return ranges
}

/** SQL: whether the passage `id` is in the session with this number. */
export const inSession = (id: string, session: string): string =>
  `${id} BETWEEN ${session} << ${SESSION_SHIFT} AND ((${session} + 1) << ${SESSION_SHIFT}) - 1`

/**
 * Sessions' numbers rise with age, so that a lookup meets the newest first and can stop early. The first build counts up
 * from here as it goes back in time, and later sessions count down.
 */
export const MIDDLE_NUMBER = 2 ** 22

// A title is a message whose id is empty. `parent_number` is null unless the parent is in the index.
// Segments are left unmerged until the first build ends.
export const TABLES = `
  CREATE TABLE index_state (started INTEGER NOT NULL, built INTEGER NOT NULL);
  INSERT INTO index_state VALUES (unixepoch() * 1000, 0);
  CREATE TABLE indexed_session (
    number INTEGER PRIMARY KEY, key INTEGER NOT NULL UNIQUE, id TEXT NOT NULL, parent TEXT, parent_number INTEGER,
    messages INTEGER, passages INTEGER, first INTEGER, last INTEGER, updated INTEGER, next_ordinal INTEGER NOT NULL);
  CREATE INDEX indexed_session_parent ON indexed_session (parent) WHERE parent IS NOT NULL;
  CREATE TABLE indexed_names (session INTEGER PRIMARY KEY, models TEXT NOT NULL, paths TEXT NOT NULL);
  CREATE TABLE indexed_message (
    key INTEGER PRIMARY KEY, session INTEGER NOT NULL, id TEXT NOT NULL, time INTEGER NOT NULL, role INTEGER,
    skipped INTEGER, passages INTEGER NOT NULL, version INTEGER NOT NULL, digest INTEGER NOT NULL);
  CREATE INDEX indexed_message_session ON indexed_message (session);
  CREATE INDEX indexed_message_skipped ON indexed_message (session) WHERE skipped;
  CREATE TABLE passage (id INTEGER PRIMARY KEY, message INTEGER NOT NULL, position INTEGER NOT NULL, tool TEXT);
  CREATE TABLE vocabulary (words TEXT NOT NULL);
  CREATE VIRTUAL TABLE posting USING fts5(text, content = '', contentless_delete = 1, tokenize = ascii);
  CREATE VIRTUAL TABLE word USING fts5vocab(posting, row);
  CREATE VIRTUAL TABLE occurrence USING fts5vocab(posting, instance);
  INSERT INTO posting (posting, rank) VALUES ('hashsize', 32000000), ('automerge', 0), ('crisismerge', 256)`
