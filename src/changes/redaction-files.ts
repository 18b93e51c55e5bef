// Redacts the files that OpenCode and we keep beside the store.

import { basename } from 'node:path'
import { outputFiles, sharedHostFiles, storageDir } from '../opencode/files.ts'
import { MESSAGE_LIMIT } from '../opencode/messages/parse.ts'
import { outputFileName } from '../opencode/redaction/edit-data.ts'
import type { Redactions, Redactor } from '../opencode/redaction/redactor.ts'
import { reportLogs } from '../state/report-log.ts'
import { fs } from '../support/builtins.ts'
import { filesUnder, inChunks } from '../support/file-chunks.ts'
import { fileSize, flushToDisk, writePrivate } from '../support/private-files.ts'
import { filesOfHosts } from '../support/processes.ts'
import { REDACTED } from '../support/secrets/fingerprints.ts'
import type { Task } from '../support/task.ts'

/** Gives what puts the redacted file in place, or nothing if the file needs no change. */
type Preparation = (path: string, redactor: Redactor) => (() => void) | undefined

/** For a file that another program may be adding to, or that is too large to hold: its length stays the same. */
const overwriting: Preparation = (path, { finder }) => {
  const spans = [
    ...inChunks(path).flatMap(({ bytes, offset }) =>
      finder.find(bytes).map(([start, end]) => ({ at: offset + start, length: end - start })),
    ),
  ]
  if (spans.length === 0) return undefined
  return () => {
    const descriptor = fs.openSync(path, 'r+')
    try {
      for (const { at, length } of spans)
        fs.writeSync(descriptor, (length < REDACTED.length ? '' : REDACTED).padEnd(length, '*'), at)
      fs.fsyncSync(descriptor)
    } finally {
      fs.closeSync(descriptor)
    }
  }
}

const replacing: Preparation = (path, redactor) => {
  const before = fs.readFileSync(path)
  const isJson = /\.jsonl?$/.test(path) && redactor.mayChange(before)
  const values = (): string[] => (path.endsWith('.json') ? [before.toString()] : before.toString().split('\n'))
  const after = isJson
    ? Buffer.from(
        values()
          .map((value) => redactor.stored(value))
          .join('\n'),
      )
    : redactor.output(path, before)
  if (after.equals(before)) return undefined
  return () => {
    writePrivate(path, after)
    flushToDisk(path)
  }
}

export interface RedactedFiles {
  /** Those that hold something redacted. */
  changed: string[]
  /** Those that could not be read or written. */
  failed: string[]
}

/** With `write: false` it only looks. */
export function redactFiles(redactions: Redactions, task: Task, { write }: { write: boolean }): RedactedFiles {
  const shared = new Set([...sharedHostFiles().flatMap(filesUnder), ...reportLogs()])
  const paths = [...outputFiles(), ...filesUnder(storageDir()), ...shared]
  const inUse = new Set(filesOfHosts().map(({ target }) => basename(target)))
  const result: RedactedFiles = { changed: [], failed: [] }
  for (const [index, path] of paths.entries()) {
    task.progress('Looking through files', index, paths.length)
    const redactor = shared.has(path) ? redactions.for() : redactions.for(outputFileName(path))
    if (redactor.isIdle) continue
    try {
      const mayGrow = path.endsWith('.log') || inUse.has(basename(path))
      const isDropped = redactor.drops?.(outputFileName(path))
      const change = isDropped
        ? () => writePrivate(path, REDACTED)
        : (mayGrow || fileSize(path) > MESSAGE_LIMIT ? overwriting : replacing)(path, redactor)
      if (write) change?.()
      if (change) result.changed.push(path)
    } catch (error) {
      if (!(error instanceof Error && 'syscall' in error)) throw error
      // OpenCode prunes its files.
      if (fs.existsSync(path)) result.failed.push(path)
    }
  }
  return result
}
