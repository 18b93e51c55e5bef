// The files of a backup folder: compressed lines of JSON, each written once. docs/formats.md describes them.

import { basename, dirname, join } from 'node:path'
import { fs } from '../../support/builtins.ts'
import { errorCode, UserError } from '../../support/errors.ts'
import { withTilde } from '../../support/paths.ts'
import { listFolder, makePrivateDir, PRIVATE_FILE } from '../../support/private-files.ts'

/** The version is in a name, since a file that held it would be one that two machines both write. */
const FORMAT = 1
const ROOT = /^opencode-sessions-v(\d+)$/
const EXTENSION = '.jsonl.zst'
const UNFINISHED = '.unfinished'

/** The folder in which each store that writes to `folder` has one of its own. */
export function backupRoot(folder: string): string {
  if (listFolder(folder).some((path) => Number(ROOT.exec(basename(path))?.[1]) > FORMAT))
    throw new UserError(`${withTilde(folder)} was written by a newer release of this program; update to use it.`)
  return join(folder, `opencode-sessions-v${FORMAT}`)
}

export function randomName(): string {
  return Array.from({ length: 2 }, () => Math.random().toString(16).slice(2, 10).padEnd(8, '0')).join('')
}

export const packPath = (writer: string, name: string): string => join(writer, 'packs', name + EXTENSION)
export const indexPath = (writer: string, name: string): string => join(writer, 'index', name + EXTENSION)

/** Without the temporary files of rsync and the like. */
export function namesIn(writer: string, kind: 'packs' | 'index'): string[] {
  const folder = join(writer, kind)
  const files = fs.existsSync(folder) ? fs.readdirSync(folder) : []
  return files.flatMap((file) => /^([\da-f-]+)\.jsonl\.zst$/.exec(file)?.[1] ?? []).sort()
}

/** A pack is about as large as the window, within which the compression finds repeats. */
const WINDOW_LOG = 22
export const PACK_BYTES = 2 ** WINDOW_LOG
/** Each call takes at least this much memory, and much of that sets off the garbage collector. */
const CHUNK_BYTES = 256 * 1024
export const NEWLINE = Buffer.from('\n')

export const joinLines = (lines: readonly Buffer[]): Buffer => Buffer.concat(lines.flatMap((line) => [line, NEWLINE]))

/** Writes a file under a name that no reader looks at, until it is published. Gives its size. */
export function stage(path: string, content: Buffer): number {
  const { zstdCompressSync, constants } = process.getBuiltinModule('node:zlib')
  const params = {
    // These three give the size of level 2 at the speed of level 1.
    [constants.ZSTD_c_compressionLevel]: 1,
    [constants.ZSTD_c_hashLog]: 16,
    [constants.ZSTD_c_minMatch]: 7,
    [constants.ZSTD_c_windowLog]: WINDOW_LOG,
    [constants.ZSTD_c_checksumFlag]: 1,
  }
  const compressed = zstdCompressSync(content, { params, chunkSize: CHUNK_BYTES })
  makePrivateDir(dirname(path))
  fs.writeFileSync(path + UNFINISHED, compressed, { mode: PRIVATE_FILE, flag: 'wx' })
  return compressed.length
}

async function flush(path: string): Promise<void> {
  const file = await fs.promises.open(path)
  await file.sync().finally(() => file.close())
}

export const flushStaged = (path: string): Promise<void> => flush(path + UNFINISHED)

/** Gives staged and flushed files of one folder their names, for good. */
export async function publish(paths: readonly string[]): Promise<void> {
  for (const path of paths) fs.renameSync(path + UNFINISHED, path)
  // Some network file systems cannot flush a folder.
  if (paths[0]) await flush(dirname(paths[0])).catch(() => {})
}

export function removeUnfinished(writer: string): void {
  for (const path of ['packs', 'index'].flatMap((kind) => listFolder(join(writer, kind))))
    if (path.endsWith(UNFINISHED)) fs.rmSync(path, { force: true })
}

function frameHeader(file: Buffer): { hasChecksum: boolean; sizeAt: number; sizeBytes: number } {
  const flags = file[4] ?? 0
  const isSingleSegment = flags & 0x20
  const sizeBytes = flags >> 6 ? 2 ** (flags >> 6) : isSingleSegment ? 1 : 0
  return { hasChecksum: (flags & 0x04) !== 0, sizeAt: isSingleSegment ? 5 : 6, sizeBytes }
}

/** Room for all that a whole frame holds, since joining chunks would take a giant row's memory twice. */
function roomFor(file: Buffer): number {
  const { sizeAt, sizeBytes } = frameHeader(file)
  return Math.min(sizeBytes === 4 ? file.readUInt32LE(sizeAt) : 0, 2 ** 30) + CHUNK_BYTES
}

/**
 * Whether a zstd frame is there to its end, by the lengths in its headers (RFC 8878). Node 22 decompresses the start
 * of one without an error, and that may end with a whole line.
 */
export function isWholeFrame(file: Buffer): boolean {
  const { hasChecksum, sizeAt, sizeBytes } = frameHeader(file)
  for (let at = sizeAt + sizeBytes; at + 3 <= file.length; ) {
    const block = file.readUIntLE(at, 3)
    const [isLast, isOneByteRepeated] = [block & 1, (block & 6) === 2]
    at += 3 + (isOneByteRepeated ? 1 : block >> 3)
    if (isLast) return at + (hasChecksum ? 4 : 0) <= file.length
  }
  return false
}

/** Undefined if the file is missing, cut short or damaged. */
export function readWhole(path: string): Buffer | undefined {
  try {
    const compressed = fs.readFileSync(path)
    if (!isWholeFrame(compressed)) return undefined
    const content = process
      .getBuiltinModule('node:zlib')
      .zstdDecompressSync(compressed, { chunkSize: roomFor(compressed) })
    return content.at(-1) === NEWLINE[0] ? content : undefined
  } catch (error) {
    if (/^(ENOENT|EIO|Z_|ZSTD_)/.test(errorCode(error) ?? '')) return undefined
    throw error
  }
}

/** Whether it has arrived to its end and still cannot be read, so that waiting does not help. */
export function isDamagedFile(path: string): boolean {
  try {
    return isWholeFrame(fs.readFileSync(path)) && !readWhole(path)
  } catch (error) {
    return errorCode(error) !== 'ENOENT'
  }
}

export function readLines(path: string): Buffer[] | undefined {
  const content = readWhole(path)
  if (!content) return undefined
  const lines: Buffer[] = []
  for (let start = 0; start < content.length; ) {
    const end = content.indexOf(NEWLINE[0] ?? 0, start)
    lines.push(content.subarray(start, end))
    start = end + 1
  }
  return lines
}
