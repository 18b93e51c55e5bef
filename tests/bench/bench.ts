// What the functions in rows/ work with: one store, the baselines that they share, and a place for their results.
import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { CLI } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { type Host, type HostOptions, hostBinary, startHost } from '../support/host.ts'
import type { GeneratedStore, Size } from './generate.ts'
import { type Measured, ONCE, type ProcessOptions, timeProcess } from './measure.ts'
import { atMost, type Baseline, type Results, type Target } from './targets.ts'

export class Bench {
  /** It may be kept for another run, so a row leaves its sessions as it found them. */
  readonly store: GeneratedStore
  readonly size: Size
  readonly scratch = join(home(), 'scratch')
  readonly results: Results = new Map()
  #parsing?: Baseline
  #index?: Measured & { bytes: number }

  constructor(store: GeneratedStore, size: Size) {
    this.store = store
    this.size = size
    mkdirSync(this.scratch)
  }

  /** Adds a row to the table. */
  report(work: string, ours: Partial<Measured>, targets: Target[]): void {
    this.results.set(
      work,
      targets.map((target) => target(ours)),
    )
  }

  bySize<Value>(at2GB: Value, at20GB: Value): Value {
    return this.size === '20GB' ? at20GB : at2GB
  }

  /** Times `opencode-session ...args` on the store. */
  time(args: string[], options?: ProcessOptions): Measured {
    return timeProcess([process.execPath, CLI, ...args, '--db', this.store.file], options)
  }

  /** Reads a store that fits in memory, for work that is timed once. A system may drop a file from memory after a minute without use. */
  warm(): void {
    if (this.size !== '20GB') timeProcess(['cat', this.store.file], ONCE)
  }

  /** A target in starts of Node. A start is timed anew for each, since a machine's speed drifts. */
  starts(at2GB: number, at20GB: number): Target {
    const start = timeProcess([process.execPath, '-e', '0'], { runs: 15 })
    return atMost(this.bySize(at2GB, at20GB), { name: 'a start', ...start }, ' starts')
  }

  parsing(): Baseline {
    if (this.#parsing) return this.#parsing
    this.warm()
    using db = new DatabaseSync(this.store.file, { readOnly: true })
    const start = performance.now()
    for (const table of this.store.generation === 'v2' ? ['session_message'] : ['message', 'part']) {
      for (const { data } of db.prepare(`SELECT data FROM ${table}`).iterate()) JSON.parse(String(data))
    }
    this.#parsing = { name: 'parsing every message', ms: performance.now() - start }
    return this.#parsing
  }

  /** Builds the search index from nothing, once. The bytes are those of all that this leaves in the cache. */
  index(): Measured & { bytes: number } {
    if (this.#index) return this.#index
    const cache = join(process.env.XDG_CACHE_HOME!, 'opencode/list-sessions')
    rmSync(cache, { recursive: true, force: true })
    this.warm()
    const built = this.time(['index'], ONCE)
    const files = readdirSync(cache, { recursive: true, encoding: 'utf8' }).map((name) => statSync(join(cache, name)))
    this.#index = { ...built, bytes: files.reduce((sum, { size }) => sum + size, 0) }
    return this.#index
  }

  /** Real OpenCode on the store, in its busiest project. 2.x is at its best, with its service already running. */
  host(options?: Partial<HostOptions>): Promise<Host> {
    const { generation, file, projects } = this.store
    return startHost({
      generation,
      service: true,
      directory: projects[0]!.directory,
      env: { OPENCODE_DB: file },
      ...options,
    })
  }

  /** Times `opencode ...args`. Its output goes to a file. */
  timeHost(host: Host, args: string[], options?: ProcessOptions): Measured {
    const place = { cwd: host.directory, env: host.env, stdout: join(this.scratch, 'host-output') }
    return timeProcess([hostBinary(host.generation), ...args], { ...place, ...options })
  }

  /** Writes a session's last message again and counts the write, as OpenCode does while a reply streams in. */
  write(id = this.store.typical): void {
    using db = new DatabaseSync(this.store.file, { timeout: 5000 })
    for (const table of this.store.generation === 'v2' ? ['session_message'] : ['message', 'part']) {
      const last = `SELECT max(rowid) FROM ${table} WHERE session_id = ?`
      db.prepare(`UPDATE ${table} SET time_updated = ? WHERE rowid = (${last})`).run(Date.now(), id)
    }
    db.prepare('UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = ?').run(id)
  }
}
