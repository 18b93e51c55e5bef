import type { MessageVersion } from '../../store/dialect.ts'
import type { Message, Session } from '../../store/model.ts'
import { findSession } from '../../store/sessions.ts'
import { type Store, withStore } from '../../store/store.ts'
import { isSkipped, passagesOf, toolsUsed, touchedPaths } from '../passages.ts'
import { normalise } from '../query.ts'
import { INDEXED_SOURCES } from './file.ts'

/** What the index takes from one message. */
export interface Extract {
  id: string
  version: number
  time: number
  role: string
  /** Each name between line breaks. */
  tools: string | null
  skipped: boolean
  paths: string
  /** One for each indexed source. */
  texts: string[]
  digest: number
}

const checksum = (text: string): number => process.getBuiltinModule('node:zlib').crc32(text)

/** Newest first. Relative paths are resolved as they are indexed, so a move makes every message a new version. */
export function versionsOf({ dialect }: Store, { id, directory }: Session): MessageVersion[] {
  const place = checksum(directory)
  return dialect.messageVersions(id).map((message) => ({ id: message.id, version: message.version + place }))
}

/** Gives the extract of one of the session's messages; undefined if it is gone. */
export function extractor(store: Store, session: Session): (message: MessageVersion) => Extract | undefined {
  const pathsOf = touchedPaths(store, session)
  return ({ id, version }) => {
    const message = store.dialect.message(id)
    return message && extract(message, version, pathsOf(message))
  }
}

function extract(message: Message, version: number, paths: string): Extract {
  const passages = passagesOf(message)
  const texts = INDEXED_SOURCES.map((source) =>
    passages
      .filter((passage) => passage.source === source)
      .map((passage) => normalise(passage.text))
      .join(' '),
  )
  const tools = toolsUsed(message)
  return {
    id: message.id,
    version,
    time: message.created,
    role: message.role,
    tools: tools.length > 0 ? `\n${tools.join('\n')}\n` : null,
    skipped: isSkipped(message),
    paths,
    texts,
    digest: checksum(texts.join('\n')),
  }
}

/** Reads whole sessions, on one thread, while another writes those before them to the index. */
export function extractSessions({
  store: path,
  ids,
}: {
  store: string
  ids: string[]
}): Promise<[string, Extract[]][]> {
  return withStore(path, (store) =>
    ids.flatMap((id): [string, Extract[]][] => {
      const session = findSession(store, id)
      return session ? [[id, store.db.transaction(() => extractSession(store, session))]] : []
    }),
  )
}

function extractSession(store: Store, session: Session): Extract[] {
  const read = extractor(store, session)
  return versionsOf(store, session).flatMap((message) => read(message) ?? [])
}
