import { crc32 } from 'node:zlib'
import type { Message } from '../../model/message.ts'
import type { MessageVersion } from '../../opencode/reader.ts'
import type { SessionVersion } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import { isSkipped, type Passage, passagesOf, toolsUsed, touchedPaths } from '../passages.ts'
import { normalise } from '../query.ts'
import { INDEXED_SOURCES, TITLE_ROLE } from './file.ts'

/** What the index takes from one message. */
export interface Extract extends MessageVersion {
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

/** A title is indexed as a message. Its id changes with its time, so that it is filed again among the newest. */
const titleId = ({ id, title, updated }: SessionVersion): string => `${id}#${crc32(`${updated} ${title}`)}`

/** Newest first. Relative paths are resolved as they are indexed, so a move makes every message a new version. */
export function extractSession({ reader }: Store, session: SessionVersion): Extract[] {
  const place = crc32(session.directory)
  const messages = reader.messageVersions(session.id).flatMap(({ id, version }) => {
    const message = reader.message(id)
    return message ? messageExtract(session, message, { id, version: version + place }) : []
  })
  return session.title === null ? messages : [titleExtract(session, { id: titleId(session), version: 0 }), ...messages]
}

function titleExtract({ title, updated }: SessionVersion, { id, version }: MessageVersion): Extract {
  const texts = indexedTexts([{ source: 'title', text: title ?? '' }])
  return { id, version, time: updated, role: TITLE_ROLE, tools: null, skipped: false, paths: '', texts, digest: 0 }
}

function messageExtract(session: SessionVersion, message: Message, { id, version }: MessageVersion): Extract {
  const texts = indexedTexts(passagesOf(message))
  const tools = toolsUsed(message)
  return {
    id,
    version,
    time: message.created,
    role: message.role,
    tools: tools.length > 0 ? `\n${tools.join('\n')}\n` : null,
    skipped: isSkipped(message),
    paths: touchedPaths(message, session),
    texts,
    digest: crc32(texts.join('\n')),
  }
}

function indexedTexts(passages: Pick<Passage, 'source' | 'text'>[]): string[] {
  return INDEXED_SOURCES.map((source) =>
    passages
      .filter((passage) => passage.source === source)
      .map((passage) => normalise(passage.text))
      .join(' '),
  )
}
