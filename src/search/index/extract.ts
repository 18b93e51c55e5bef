import type { Message } from '../../store/model.ts'
import { findSession } from '../../store/sessions.ts'
import { withStore } from '../../store/store.ts'
import { filesTouched, isSkipped, passagesOf, toolsUsed } from '../passages.ts'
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

export function extract(message: Message, version: number, directory: string): Extract {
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
    paths: filesTouched(message, directory),
    texts,
    digest: process.getBuiltinModule('node:zlib').crc32(texts.join('\n')),
  }
}

/** Reads whole sessions, on one thread, while another writes those before them to the index. */
export function extractSessions({ store: path, ids }: { store: string; ids: string[] }): Promise<Extract[]> {
  return withStore(path, (store) =>
    ids.flatMap((id) =>
      store.db.transaction(() => {
        const directory = findSession(store, id)?.directory ?? ''
        return store.dialect.messageVersions(id).flatMap(({ id: messageId, version }) => {
          const message = store.dialect.message(messageId)
          return message ? extract(message, version, directory) : []
        })
      }),
    ),
  )
}
