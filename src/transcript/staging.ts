import { basename, dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fs } from '../support/builtins.ts'
import { blame, errorCode } from '../support/errors.ts'
import { stateRoot } from '../support/paths.ts'
import { makePrivateDir, PRIVATE_FILE } from '../support/private-files.ts'

type Content = string | Uint8Array

const PREFIX = '.opencode-session-partial-'
const BUFFER_BYTES = 1 << 20
const BREATH_INTERVAL_MS = 100

/** Where files are written until they are whole, on the same file system as the folder that they are meant for. */
export class Staging {
  readonly #destination: string
  readonly #folder: string
  readonly #buffer = Buffer.allocUnsafe(BUFFER_BYTES)
  #count = 0
  #lastBreath = Date.now()

  constructor(destination: string) {
    this.#destination = destination
    this.#folder = outOfSight(this.#naming(() => fs.mkdtempSync(join(destination, `${PREFIX}${process.pid}-`))))
    removeAbandoned(dirname(this.#folder))
  }

  /** Returns the path of the staged file. */
  write(content: Content): string {
    const path = join(this.#folder, String(this.#count++))
    this.#naming(() => fs.writeFileSync(path, content, { mode: PRIVATE_FILE }))
    return path
  }

  async stream(pieces: Iterable<Content>): Promise<string> {
    const path = this.write('')
    const descriptor = fs.openSync(path, 'a')
    const append = (content: Content): void => this.#naming(() => fs.writeFileSync(descriptor, content))
    const buffer = this.#buffer
    let used = 0
    try {
      for (const piece of pieces) {
        const mostBytes = typeof piece === 'string' ? piece.length * 3 : piece.length
        if (used + mostBytes > buffer.length) {
          append(buffer.subarray(0, used))
          used = 0
          await this.breathe()
        }
        if (mostBytes > buffer.length) append(piece)
        else if (typeof piece === 'string') used += buffer.write(piece, used)
        else {
          buffer.set(piece, used)
          used += piece.length
        }
      }
      append(buffer.subarray(0, used))
    } finally {
      fs.closeSync(descriptor)
    }
    return path
  }

  /** Lets signals, and other jobs on this thread, have a turn now and then. */
  async breathe(): Promise<void> {
    if (Date.now() - this.#lastBreath < BREATH_INTERVAL_MS) return
    await sleep(0)
    this.#lastBreath = Date.now()
  }

  discard(): void {
    fs.rmSync(this.#folder, { recursive: true, force: true })
  }

  /** Failures name the folder that the user chose, not our temporary file. */
  #naming<Result>(call: () => Result): Result {
    try {
      return call()
    } catch (error) {
      if (error instanceof Error) Reflect.deleteProperty(error, 'path')
      throw blame(error, this.#destination)
    }
  }
}

/** Moves the folder among our own files, so that even a kill leaves nothing with the user's. */
function outOfSight(folder: string): string {
  try {
    const moved = join(makePrivateDir(stateRoot()), basename(folder))
    fs.renameSync(folder, moved)
    return moved
  } catch {
    // It is on another file system, and stays there as a hidden folder.
    return folder
  }
}

/** Clears up after runs that were killed. */
export function removeAbandoned(parent: string): void {
  for (const name of fs.readdirSync(parent)) {
    if (!name.startsWith(PREFIX)) continue
    try {
      process.kill(Number.parseInt(name.slice(PREFIX.length), 10), 0)
    } catch (error) {
      if (errorCode(error) === 'ESRCH') fs.rmSync(join(parent, name), { recursive: true, force: true })
    }
  }
}
