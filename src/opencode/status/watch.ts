// Follows statuses. A host's events say when to ask it again. Writes to the store tell of all else: a host that has
// started, one that cannot be asked, and changes made with SQL.
import { basename, dirname } from 'node:path'
import { fs } from '../../support/builtins.ts'
import { startTime } from '../../support/processes.ts'
import { askUntilItFails, type Endpoint, endpointsServing, followEvents } from '../api/endpoint.ts'
import { internals } from '../internals.ts'
import { resolveStore, type Store, withStore } from '../store.ts'
import { type Answers, askHosts, combine, readStored, type StatusReading, settle } from './read.ts'

/** Events come in bursts, and a streaming reply writes to the store many times a second. */
const EVENT_DELAY_MS = 30
const WRITE_DELAY_MS = 500
/** A host without an event stream gives no sign when it dies. While it has a turn open, its process is looked for. */
const PULSE_MS = 2000

/** Differs after a write. Reading a store makes an empty write-ahead log, which must not count as one. */
function fileStamp(path: string): string {
  const files = [path, `${path}-wal`].map((file) => fs.statSync(file, { throwIfNoEntry: false }))
  return files.map((stats) => (stats?.size ? `${stats.ino}:${stats.size}:${stats.mtimeMs}` : '')).join()
}

export interface StatusListener {
  /** Called at the start, and after anything that may have changed a status. The store is open for that long. */
  onReading(reading: StatusReading, store: Store): void
  /** A reading failed. The watch goes on. */
  onError(error: unknown): void
}

export class StatusWatch {
  readonly #path: string
  readonly #listener: StatusListener
  readonly #stopped = new AbortController()
  readonly #followed = new Set<number>()
  readonly #openFolders = new Map<number, Set<string>>()
  #answers: Answers = new Map()
  /** The hosts and turns that the answers were for. */
  #answered = ''
  #heard = false
  #stamp = ''
  #next: { timer: NodeJS.Timeout; due: number } | undefined
  #pulse: NodeJS.Timeout | undefined
  #reading = Promise.resolve()

  constructor(store: string, listener: StatusListener) {
    this.#path = resolveStore(store)
    this.#listener = listener
    // The folder is watched, since the write-ahead log comes and goes.
    fs.watch(dirname(this.#path), { signal: this.#stopped.signal }, (_, name) => {
      if (name?.startsWith(basename(this.#path)) && fileStamp(this.#path) !== this.#stamp) this.#readIn(WRITE_DELAY_MS)
    }).on('error', listener.onError)
    this.#readIn(0)
  }

  /** Settles once the store is no longer open. */
  stop(): Promise<void> {
    this.#stopped.abort()
    clearTimeout(this.#next?.timer)
    clearInterval(this.#pulse)
    return this.#reading
  }

  #readIn(delay: number): void {
    const due = Date.now() + delay
    if (this.#stopped.signal.aborted || (this.#next && this.#next.due <= due)) return
    clearTimeout(this.#next?.timer)
    const start = (): void => {
      this.#reading = this.#reading.then(() => {
        this.#next = undefined
        return withStore(this.#path, (store) => this.#read(store)).catch(this.#listener.onError)
      })
    }
    this.#next = { due, timer: setTimeout(start, delay) }
  }

  #hear(): void {
    this.#heard = true
    this.#readIn(EVENT_DELAY_MS)
  }

  async #read(store: Store): Promise<void> {
    this.#stamp = fileStamp(this.#path)
    // Listening comes before asking, so that nothing falls in between.
    await Promise.all([...endpointsServing(this.#path)].map((endpoint) => this.#follow(store, endpoint)))
    let stored = readStored(store)
    const question = JSON.stringify([[...(stored.hosts?.keys() ?? [])], stored.turns.map(({ id }) => id)])
    if (this.#heard || question !== this.#answered) {
      this.#heard = false
      this.#answered = question
      this.#answers = await askHosts(store, stored, { openFolders: this.#openFolders })
      stored = settle(store, stored, this.#answers)
    }
    if (this.#stopped.signal.aborted) return

    clearInterval(this.#pulse)
    const silent = [...(stored.hosts?.keys() ?? [])].filter((pid) => !this.#followed.has(pid))
    if (silent.length > 0 && stored.turns.length > 0)
      this.#pulse = setInterval(() => silent.some((pid) => startTime(pid) === undefined) && this.#hear(), PULSE_MS)
    this.#listener.onReading(combine(store, stored, this.#answers), store)
  }

  async #follow(store: Store, endpoint: Endpoint): Promise<void> {
    const { pid } = endpoint
    for (const { connect, status } of internals(store).adapters) {
      if (this.#followed.has(pid) || !(await connect(askUntilItFails(endpoint), pid, store))) continue
      this.#followed.add(pid)
      this.#heard = true
      let delivered = false
      const onEvent = (event: unknown): void => {
        const { matters, folder } = status.readEvent(event)
        const folders = this.#openFolders.get(pid) ?? new Set()
        if (folder?.open) this.#openFolders.set(pid, folders.add(folder.directory))
        else if (folder) folders.delete(folder.directory)
        // The first event says that the stream is up, and so that none will be missed from now on.
        if (matters || !delivered) this.#hear()
        delivered = true
      }
      void followEvents(endpoint, status.eventPath, this.#stopped.signal, onEvent).then(() => {
        this.#followed.delete(pid)
        this.#openFolders.delete(pid)
        // A stream that was refused is not asked for again until the store is written to.
        if (delivered) this.#hear()
      })
    }
  }
}
