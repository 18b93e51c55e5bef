// Reading files of any size, and folders of any depth.
import { join } from 'node:path'
import { fs } from './builtins.ts'
import { isFolder } from './paths.ts'

const CHUNK_BYTES = 8 * 1024 * 1024
const OVERLAP_BYTES = 256 * 1024
const NEWLINE = 0x0a

/** The chunks overlap, so that whatever is shorter than the overlap lies whole in one. None for a file that is gone. */
export function* inChunks(path: string, { wholeLines = false } = {}): Generator<{ bytes: Buffer; offset: number }> {
  const size = fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0
  if (size === 0) return
  const descriptor = fs.openSync(path, 'r')
  try {
    for (let offset = 0; ; offset += CHUNK_BYTES - OVERLAP_BYTES) {
      const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - offset))
      const bytes = buffer.subarray(0, fs.readSync(descriptor, buffer, 0, buffer.length, offset))
      const isLast = offset + CHUNK_BYTES >= size
      const first = wholeLines && offset > 0 ? bytes.subarray(0, OVERLAP_BYTES / 4).indexOf(NEWLINE) + 1 : 0
      const last = wholeLines && !isLast ? bytes.subarray(-OVERLAP_BYTES / 4).lastIndexOf(NEWLINE) : -1
      yield { bytes: bytes.subarray(first, last < 0 ? undefined : last - OVERLAP_BYTES / 4), offset: offset + first }
      if (isLast) return
    }
  } finally {
    fs.closeSync(descriptor)
  }
}

/** The file itself, or those under a folder. Links inside it are not followed. */
export function filesUnder(path: string): string[] {
  if (!isFolder(path)) return fs.existsSync(path) ? [path] : []
  return fs
    .readdirSync(path, { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : []))
}
