// Decides what is a hit. The index and the scan both only bring it messages to look at.
import { basename } from 'node:path'
import type { Message, ToolCall } from '../model/message.ts'
import type { Session } from '../model/session.ts'
import { fields, text } from '../support/narrow.ts'
import { absolutePath } from '../support/paths.ts'
import { MASK } from '../support/secrets/judge.ts'
import { maskSecrets } from '../support/secrets.ts'
import { fold } from '../support/text.ts'
import { type Passage, passagesOf } from './passages.ts'
import { parseQuery, type Query } from './query.ts'
import type { Hit, SearchRequest } from './request.ts'
import { makeSnippet } from './snippet.ts'

/** A hit whose snippet is made only if it is among the best. */
export interface Found extends Omit<Hit, 'snippet' | 'reverted' | 'queued'> {
  /** Its place among its message's passages. */
  position: number
  text: string
}

export type Finished = Omit<Found, 'text'> & Pick<Hit, 'snippet'>

const SEARCH_CALL = /session_archive(?:[._]|\[["'])search/

function isSearchCall({ name, input }: ToolCall): boolean {
  return SEARCH_CALL.test(name === 'execute' ? text(fields(input).code) : name)
}

export class Finder {
  readonly request: SearchRequest
  readonly query: Query
  /** What a touched path must contain. */
  readonly file: string | undefined

  constructor(request: SearchRequest) {
    const file = request.file?.trim() || undefined
    this.request = request
    this.file = file && fold(file.startsWith('~/') ? absolutePath(file) : file.replace(/^(\.\.?\/)+/, '/'))
    const onlyFile = file !== undefined && request.query.trim() === ''
    this.query = onlyFile ? parseQuery(`"${basename(file)}"`) : parseQuery(request.query, request.regex)
  }

  get wantsTitles(): boolean {
    const { role, tool, skipTitles } = this.request
    return !role && !tool && !skipTitles
  }

  inTitle({ id, title, updated }: Session): Found[] {
    if (!title || !this.wantsTitles || !this.#isTimely(updated) || !this.#matches(title)) return []
    return [
      {
        sessionId: id,
        messageId: null,
        partId: id,
        source: 'title',
        role: null,
        tool: null,
        time: updated,
        position: 0,
        text: title,
      },
    ]
  }

  inMessage(message: Message): Found[] {
    const { id: messageId, sessionId, role, created: time } = message
    const { request } = this
    if (!this.#isTimely(time) || (request.role && request.role !== role)) return []
    const wanted = ({ tool }: Passage): boolean =>
      (!request.tool || tool?.name === request.tool) && !(tool && request.skipSearchCalls && isSearchCall(tool))

    return passagesOf(message, request.toolOutput).flatMap((passage, position) => {
      if (!wanted(passage) || !this.#matches(passage.text)) return []
      const { partId, source, text, tool } = passage
      return [{ sessionId, messageId, partId, source, role, tool: tool?.name ?? null, time, position, text }]
    })
  }

  finish({ text, ...hit }: Found): Finished {
    return { ...hit, snippet: makeSnippet(text, this.query, !this.request.raw) }
  }

  #matches(text: string): boolean {
    const { query, request } = this
    if (!request.matchMasked) return query.matches(text)
    // A pattern never runs on the original, where even the time that it takes would tell something.
    if (request.regex) return query.matches(maskSecrets(text))
    // Words are first looked for in the original, as the index does. The mask's own letters must then not count.
    return query.matches(text) && query.matches(maskSecrets(text).replaceAll(MASK, '\u0001'))
  }

  #isTimely(time: number): boolean {
    return time >= (this.request.since ?? -Infinity) && time < (this.request.until ?? Infinity)
  }
}
