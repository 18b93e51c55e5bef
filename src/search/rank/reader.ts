// Reads from the store the passages that the index names.
import { findSession } from '../../opencode/sessions/lookup.ts'
import type { Store } from '../../opencode/store.ts'
import type { Task } from '../../support/task.ts'
import type { Said } from '../index/extract.ts'
import { KINDS, kindOf } from '../index/schema.ts'
import { admits } from '../query/filters.ts'
import type { Found, SearchRequest } from '../query/request.ts'
import { normalise } from '../text/normalise.ts'
import { maskedText, originalText, type Passage, passagesOf, titlePassages, withBlankMasks } from '../text/passages.ts'
import type { Address, Postings } from './postings.ts'

export interface Read extends Omit<Found, 'snippet'> {
  /** What the query is matched against. */
  searched: string
  /** What a snippet is cut from. */
  shown: string
}

const MOST_KEPT = 200

type Holder = Pick<Said, 'id' | 'role' | 'time' | 'passages'>

export class PassageReader {
  readonly #store: Store
  readonly #postings: Postings
  readonly #request: SearchRequest
  readonly #task: Task
  /** A passage that was read to confirm a term is often read again for its snippet. */
  readonly #kept = new Map<number, Read | undefined>()
  /** The passages of one message mostly come one after another. */
  #lastMessage: Holder | undefined

  constructor(store: Store, postings: Postings, request: SearchRequest, task: Task) {
    this.#store = store
    this.#postings = postings
    this.#request = request
    this.#task = task
  }

  /** Undefined if it is no longer there. */
  read(id: number): Read | undefined {
    if (this.#kept.size > MOST_KEPT) this.#kept.clear()
    if (!this.#kept.has(id)) this.#kept.set(id, this.#readAnew(id))
    return this.#kept.get(id)
  }

  /** Rules a passage out without masking it, for a term that the index cannot look up. */
  mayHold(id: number, normalised: string): boolean {
    const found = this.#find(id)
    return !!found && normalise(originalText(found.passage)).includes(normalised)
  }

  #find(id: number): { address: Address; said: Holder; passage: Passage } | undefined {
    this.#task.progress('Searching', 0, 0)
    const address = this.#postings.addressOf(id)
    const said = address && this.#said(address)
    const passage = address && said?.passages[address.position]
    return said && passage && admits(this.#request, said, passage) ? { address, said, passage } : undefined
  }

  #readAnew(id: number): Read | undefined {
    const found = this.#find(id)
    if (!found) return undefined
    const { address, said, passage } = found
    const [original, masked] = [originalText(passage), maskedText(passage)]
    const { sessionId, messageId } = address
    const { partId, source, tool } = passage
    return {
      ...{ sessionId, messageId, partId, source, role: said.role, tool: tool?.name ?? null, time: said.time },
      searched: kindOf(id) === KINDS.secret || masked === original ? original : withBlankMasks(masked),
      shown: this.#request.raw ? original : masked,
    }
  }

  #said({ sessionId, messageId }: Address): Holder | undefined {
    if (messageId === null) {
      const session = findSession(this.#store, sessionId)
      return session && { id: '', role: null, time: session.updated, passages: titlePassages(session) }
    }
    if (this.#lastMessage?.id === messageId) return this.#lastMessage
    const message = this.#store.reader.message(messageId)
    this.#lastMessage = message && {
      id: messageId,
      role: message.role,
      time: message.created,
      passages: passagesOf(message, this.#request.toolOutput),
    }
    return this.#lastMessage
  }
}
