import { type ResourceLimits, Worker } from 'node:worker_threads'
import { Cancelled, UsageError, UserError } from './errors.ts'
import type { Progress } from './task.ts'

export interface JobRequest {
  id: number
  module: string
  name: string
  input: unknown
  /** Set to 1 to cancel. Shared memory, since a thread busy in SQLite reads no messages. */
  cancel: Int32Array
}

export type JobReply = { id: number } & (
  | { progress: Progress }
  | { emitted: unknown }
  | { result: unknown }
  | { failure: { name: string; message: string } }
)

export interface JobOptions {
  onProgress?: (progress: Progress) => void
  onEmit?: (value: unknown) => void
  signal?: AbortSignal
}

interface PendingJob extends JobOptions {
  resolve(result: unknown): void
  reject(error: Error): void
}

type Input<Job> = Job extends (input: infer Value, ...rest: never[]) => unknown ? Value : never
type Result<Job> = Job extends (...input: never[]) => infer Value ? Awaited<Value> : never

const FAILURES: Record<string, new (message: string) => Error> = { Cancelled, UsageError }

/**
 * Runs a module's exported `(input, task) => result` functions on one worker thread, started on first use.
 * `new Background<typeof import('./jobs.ts')>(new URL('./jobs.ts', import.meta.url))`
 */
export class Background<Jobs> {
  readonly #module: URL
  readonly #resourceLimits: ResourceLimits | undefined
  readonly #pending = new Map<number, PendingJob>()
  #worker: Worker | undefined
  #nextId = 0

  constructor(module: URL, resourceLimits?: ResourceLimits) {
    this.#module = module
    this.#resourceLimits = resourceLimits
  }

  get idle(): boolean {
    return this.#pending.size === 0
  }

  run<Name extends keyof Jobs & string>(
    name: Name,
    input: Input<Jobs[Name]>,
    options: JobOptions = {},
  ): Promise<Result<Jobs[Name]>> {
    if (options.signal?.aborted) return Promise.reject(new Cancelled())
    const worker = this.#worker ?? this.#start()
    const id = this.#nextId++
    const cancel = new Int32Array(new SharedArrayBuffer(4))
    const requestCancel = (): number => Atomics.store(cancel, 0, 1)
    options.signal?.addEventListener('abort', requestCancel)

    return new Promise<Result<Jobs[Name]>>((resolve, reject) => {
      worker.postMessage({ id, module: this.#module.href, name, input, cancel } satisfies JobRequest)
      this.#pending.set(id, { ...options, resolve, reject })
      worker.ref()
    }).finally(() => options.signal?.removeEventListener('abort', requestCancel))
  }

  /** Ends the thread at once, failing what is under way. A later job starts a new one. Settles once it is gone. */
  async stop(reason: Error = new Cancelled()): Promise<void> {
    const gone = this.#worker?.terminate()
    this.#worker = undefined
    for (const job of this.#pending.values()) job.reject(reason)
    this.#pending.clear()
    await gone
  }

  #start(): Worker {
    const worker = new Worker(new URL('./background-thread.mjs', import.meta.url), {
      resourceLimits: this.#resourceLimits,
    })
    const failed = (error: Error): void => {
      if (this.#worker === worker) this.stop(error)
    }
    worker.on('message', (reply: JobReply) => this.#receive(reply))
    worker.on('error', failed)
    worker.on('exit', () => failed(new UserError('The background work ended unexpectedly; try again.')))
    this.#worker = worker
    return worker
  }

  #receive(reply: JobReply): void {
    const job = this.#pending.get(reply.id)
    if (!job) return
    if ('progress' in reply) job.onProgress?.(reply.progress)
    else if ('emitted' in reply) job.onEmit?.(reply.emitted)
    else {
      this.#pending.delete(reply.id)
      if (this.idle) this.#worker?.unref()
      if ('result' in reply) job.resolve(reply.result)
      else job.reject(new (FAILURES[reply.failure.name] ?? UserError)(reply.failure.message))
    }
  }
}
