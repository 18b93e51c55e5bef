// The files that hold the whole of outputs which OpenCode cut, as lines of JSON beside a session's rows.

import { isUtf8 } from 'node:buffer'
import { basename, dirname, join } from 'node:path'
import { fs } from '../support/builtins.ts'
import { fields, text } from '../support/narrow.ts'
import { listFolder, writePrivate } from '../support/private-files.ts'
import { shellOutputDir, toolOutputDir } from './files.ts'
import { readMessages } from './messages/conversation.ts'
import { findMovedOutput } from './messages/moved-output.ts'
import { MESSAGE_LIMIT } from './messages/parse.ts'
import { outputFileName } from './redaction/edit-data.ts'
import type { Redactions } from './redaction/redactor.ts'
import { messageOf, parseRowLine } from './rows/lines.ts'
import type { Store } from './store.ts'

const LINE_START = Buffer.from('{"output":')
/** As `"truncated":true` stands in the line of a row. */
const CUT = Buffer.from('truncated\\":true')
/** Names come from stored data, so only these shapes lead to a file. */
const NAME = /^(?:tool-output\/(tool_[\w-]+)|shell\/([\w-]+\/sh_[\w-]+\.out))$/

function pathOf(name: string): string | undefined {
  const [, tool, shell] = NAME.exec(name) ?? []
  return tool ? join(toolOutputDir(), tool) : shell && join(shellOutputDir(), shell)
}

export const isOutputLine = (line: Buffer): boolean => line.subarray(0, LINE_START.length).equals(LINE_START)

export const outputName = (line: Buffer): string => line.toString('utf8', 0, 400).split('"')[3] ?? ''

/** Gives the names of the outputs that the row in a line refers to. */
export function outputFinder(store: Store): (line: Buffer) => string[] {
  if ([toolOutputDir(), shellOutputDir()].every((folder) => listFolder(folder).length === 0)) return () => []
  return (line) => {
    const id = line.length <= MESSAGE_LIMIT && line.includes(CUT) ? messageOf(parseRowLine(line)) : null
    return [...readMessages(store, id ? [id] : [])].flatMap((message) =>
      message.parts.flatMap((part) => {
        const moved = part.type === 'tool' && findMovedOutput(part, message)
        if (!moved) return []
        const folder = moved.folder === toolOutputDir() ? 'tool-output' : `shell/${basename(dirname(moved.path))}`
        return `${folder}/${basename(moved.path)}`
      }),
    )
  }
}

/** Undefined if OpenCode has pruned the file. */
export function outputLine(name: string): Buffer | 'too large' | undefined {
  const path = pathOf(name)
  const stats = path ? fs.lstatSync(path, { throwIfNoEntry: false }) : undefined
  if (!path || !stats?.isFile()) return undefined
  if (stats.size > MESSAGE_LIMIT) return 'too large'
  return lineOf(name, fs.readFileSync(path))
}

function lineOf(name: string, bytes: Buffer): Buffer {
  const content = isUtf8(bytes) ? { text: bytes.toString() } : { hex: bytes.toString('hex') }
  return Buffer.from(JSON.stringify({ output: name, ...content }))
}

function contentOf(line: Buffer): Buffer {
  const stored = fields(JSON.parse(line.toString()))
  return 'hex' in stored ? Buffer.from(text(stored.hex), 'hex') : Buffer.from(text(stored.text))
}

/** The very same line where nothing in it has been redacted. */
export function redactOutputLine(line: Buffer, redactions: Redactions): Buffer {
  const [name, before] = [outputName(line), contentOf(line)]
  const after = redactions.for(outputFileName(name)).output(name, before)
  return after.equals(before) ? line : lineOf(name, after)
}

/** Whether it wrote the file. One that is there is left as it is. */
export function restoreOutput(line: Buffer, redactions: Redactions): boolean {
  const path = pathOf(outputName(line))
  if (!path || fs.existsSync(path)) return false
  writePrivate(path, redactions.for(outputFileName(path)).output(path, contentOf(line)))
  return true
}
