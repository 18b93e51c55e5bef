// A SQLite file read as bare pages, for when SQLite itself gives up. The layout is that of sqlite.org/fileformat2.html.

import { fs } from '../../support/builtins.ts'
import { fileSize, flushToDisk } from '../../support/private-files.ts'

const MAGIC = 'SQLite format 3\0'
/** OpenCode never chooses another. */
const USUAL_PAGE_SIZE = 4096
const [LOG_HEADER, FRAME_HEADER] = [32, 24]

function readAt(descriptor: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length)
  return buffer.fill(0, fs.readSync(descriptor, buffer, 0, length, position))
}

/** Closing it drops this process's locks on the file, so no connection of ours may be open on it. */
export class PageFile {
  readonly size: number
  /** The bytes of a page that hold data. */
  readonly usable: number
  readonly count: number
  /** The file's first 100 bytes, unless they are damaged. */
  readonly header: Buffer | undefined
  readonly #path: string
  readonly #file: number
  readonly #log: number | undefined
  /** Where the write-ahead log has the last committed version of a page. */
  readonly #frames = new Map<number, number>()

  constructor(path: string) {
    this.#path = path
    this.#file = fs.openSync(path, 'r')
    this.#log = fileSize(`${path}-wal`) > LOG_HEADER ? fs.openSync(`${path}-wal`, 'r') : undefined
    const start = readAt(this.#file, 0, 100)
    const stated = start.readUInt16BE(16) === 1 ? 65_536 : start.readUInt16BE(16)
    const isSound = (header: Buffer): boolean => header.toString('latin1', 0, MAGIC.length) === MAGIC
    this.size = isSound(start) && stated >= 512 && Number.isInteger(Math.log2(stated)) ? stated : USUAL_PAGE_SIZE
    this.count = Math.max(Math.ceil(fileSize(path) / this.size), this.#readLog())
    const header = this.page(1).subarray(0, 100)
    this.header = isSound(header) ? header : undefined
    this.usable = this.size - (this.header?.[20] ?? 0)
  }

  /** Zeros for one that is past the end of the file. */
  page(number: number): Buffer {
    const frame = this.#frames.get(number)
    if (frame !== undefined && this.#log !== undefined) return readAt(this.#log, frame, this.size)
    return readAt(this.#file, (number - 1) * this.size, this.size)
  }

  /** Does what a checkpoint does, so that the file is complete without its log. */
  foldLogIn(): void {
    const descriptor = fs.openSync(this.#path, 'r+')
    try {
      for (const number of this.#frames.keys())
        fs.writeSync(descriptor, this.page(number), 0, this.size, (number - 1) * this.size)
    } finally {
      fs.closeSync(descriptor)
    }
    flushToDisk(this.#path)
    for (const suffix of ['-wal', '-shm']) fs.rmSync(this.#path + suffix, { force: true })
  }

  close(): void {
    fs.closeSync(this.#file)
    if (this.#log !== undefined) fs.closeSync(this.#log)
  }

  /** Gives the number of pages after the last commit. The log ends at the first frame whose checksum is wrong. */
  #readLog(): number {
    if (this.#log === undefined) return 0
    const header = readAt(this.#log, 0, LOG_HEADER)
    const word = header.readUInt32BE(0) & 1 ? 'readUInt32BE' : 'readUInt32LE'
    let [first, second, pages] = [0, 0, 0]
    const sum = (bytes: Buffer): void => {
      for (let at = 0; at < bytes.length; at += 8) {
        first = (first + bytes[word](at) + second) >>> 0
        second = (second + bytes[word](at + 4) + first) >>> 0
      }
    }
    sum(header.subarray(0, 24))
    const pending = new Map<number, number>()
    for (let at = LOG_HEADER; ; at += FRAME_HEADER + this.size) {
      const frame = readAt(this.#log, at, FRAME_HEADER + this.size)
      sum(frame.subarray(0, 8))
      sum(frame.subarray(FRAME_HEADER))
      const isCurrent = frame.readUInt32BE(0) > 0 && frame.subarray(8, 16).equals(header.subarray(16, 24))
      if (!isCurrent || frame.readUInt32BE(16) !== first || frame.readUInt32BE(20) !== second) return pages
      pending.set(frame.readUInt32BE(0), at + FRAME_HEADER)
      if (frame.readUInt32BE(4) === 0) continue
      pages = frame.readUInt32BE(4)
      for (const [number, position] of pending) this.#frames.set(number, position)
      pending.clear()
    }
  }
}

export function withPages<Result>(path: string, work: (file: PageFile) => Result): Result {
  const file = new PageFile(path)
  try {
    return work(file)
  } finally {
    file.close()
  }
}
