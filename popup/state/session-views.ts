import { isDeepStrictEqual } from 'node:util'
import { plural } from '../../src/support/format.ts'
import type { ChangedFile } from '../jobs/reader/changes.ts'
import type { PageRequest, SessionAddress } from '../jobs/reader/page.ts'
import { countBadges, type Nested, type Page, type Piece, pageOf, remark, rowsOf } from '../jobs/reader/rows.ts'
import type { Summary } from '../jobs/reader/summary.ts'
import type { ReadingThread } from './follower.ts'
import type { Source } from './passage.ts'

export interface Conversation extends Source {
  read(at: PageRequest['at'], known?: string[]): Promise<Page>
}

/** A view that is held whole: an entry for each piece, which may still be coming in. */
function listOf(pieces: Nested[]): Source {
  const entry = (index: number) => ({ index, rows: rowsOf(index, pieces.slice(index, index + 1)) })
  return { folds: new Map(), read: async (at) => pageOf(pieces.length, at, entry) }
}

/** What the reader can show of one session. */
export class SessionViews {
  readonly address: SessionAddress
  readonly thread: () => Promise<ReadingThread>
  readonly #sought: () => string | undefined
  readonly #conversations = new Map<string, Conversation>()
  readonly #show: (summary: Summary) => void
  #summary: Summary | undefined
  #pricing = new AbortController()
  #outlining = new AbortController()
  #closed = false
  #files: ChangedFile[] = []

  constructor(
    address: SessionAddress,
    thread: () => Promise<ReadingThread>,
    sought: () => string | undefined,
    show: (summary: Summary) => void,
  ) {
    this.#show = show
    this.address = address
    this.thread = thread
    this.#sought = sought
  }

  close(): void {
    this.#closed = true
    this.#outlining.abort()
    this.#pricing.abort()
  }

  /** Shows the header's facts if they are new, and then the estimate, which takes reading every message. */
  async summarise(): Promise<void> {
    const thread = await this.thread()
    // A session that cannot be read says so in place of its conversation.
    const summary = await thread.run('summarise', this.address).catch(() => undefined)
    if (!summary || this.#closed || isDeepStrictEqual(summary, this.#summary)) return
    if (!summary.unpaid || !this.#summary) this.#show(summary)
    this.#summary = summary
    if (!summary.unpaid) return
    this.#pricing.abort()
    this.#pricing = new AbortController()
    const { signal } = this.#pricing
    const estimate = await thread.run('estimate', this.address, { signal }).catch(() => undefined)
    if (!signal.aborted) this.#show({ ...summary, cost: estimate ?? summary.cost })
  }

  /** Its own, or a sub-agent's. */
  conversation(sessionId: string): Conversation {
    const conversation = this.#conversations.get(sessionId) ?? {
      folds: new Map(),
      read: async (at, known) =>
        (await this.thread()).run('readPage', { ...this.address, sessionId, at, known, sought: this.#sought() }),
    }
    this.#conversations.set(sessionId, conversation)
    return conversation
  }

  /** Settles with the first prompts, or with nothing if there are none. `grown` is called as more are found. */
  async outline(grown: () => void): Promise<Source | undefined> {
    this.#outlining.abort()
    this.#outlining = new AbortController()
    const { signal } = this.#outlining
    const prompts: Piece[] = []
    const first = Promise.withResolvers<void>()
    const onEmit = (batch: unknown): void => {
      for (const prompt of batch as Piece[]) prompts.push(prompt)
      first.resolve()
      if (!signal.aborted) grown()
    }
    const all = (await this.thread()).run('listPrompts', this.address, { signal, onEmit }).then(onEmit)
    await Promise.race([first.promise, all])
    return prompts.length > 0 ? listOf(prompts) : undefined
  }

  async changes(signal: AbortSignal): Promise<Source | undefined> {
    const { folder, files } = await (await this.thread()).run('changedFiles', this.address, { signal })
    this.#files = files
    const sum = (kind: 'added' | 'removed'): number => files.reduce((total, file) => total + file[kind], 0)
    const detail = `${plural(sum('added'), 'line')} added, ${plural(sum('removed'), 'line')} removed`
    const links = files.map(({ path, name, edits, ...counts }): Piece => {
      const reverted = edits.every((edit) => edit.reverted) ? ', reverted' : ''
      const detail = plural(edits.length, 'change') + reverted
      return { kind: 'link', title: name, detail, badges: countBadges(counts), target: { path } }
    })
    return files.length > 0
      ? listOf([
          { kind: 'heading', title: plural(files.length, 'file'), detail },
          ...links,
          remark(`Paths start from ${folder}.`),
        ])
      : undefined
  }

  file(path: string): ChangedFile | undefined {
    return this.#files.find((file) => file.path === path)
  }

  diffs(file: ChangedFile, offersOthers: boolean): Source {
    const target = { path: file.path, others: true }
    const link: Piece = {
      kind: 'link',
      title: 'Other sessions that changed this file',
      detail: '',
      badges: [],
      target,
      button: true,
    }
    const lead = offersOthers ? [link] : []
    return {
      folds: new Map(),
      read: async (at) => (await this.thread()).run('readDiffs', { ...this.address, file, lead, at }),
    }
  }

  others(links: Piece[]): Source {
    const heading: Piece = { kind: 'heading', title: 'Other sessions that changed this file', detail: 'newest first' }
    return listOf([heading, ...(links.length > 0 ? links : [remark('No other session changed it.')])])
  }
}
