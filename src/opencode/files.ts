// The files that OpenCode keeps beside its store for a session, all of which outlive its own delete.

import { basename, join } from 'node:path'
import type { Message, ToolCall } from '../model/message.ts'
import { fs } from '../support/builtins.ts'
import { filesUnder } from '../support/file-chunks.ts'
import { optionalText, text } from '../support/narrow.ts'
import { hostDataDir, pathFromEnv, stateHome } from '../support/paths.ts'
import { fileSize, listFolder } from '../support/private-files.ts'
import { filesOfHosts } from '../support/processes.ts'
import { readMessages } from './messages/conversation.ts'
import { generationsOf, type Store } from './store.ts'

export function toolOutputDir(): string {
  return pathFromEnv('OPENCODE_SESSION_TOOL_OUTPUT_DIR') ?? join(hostDataDir(), 'tool-output')
}

/** Where OpenCode 2 keeps all that its shells print, in a folder for each project. */
export const shellOutputDir = (): string => join(hostDataDir(), 'shell')

export const storageDir = (): string => join(hostDataDir(), 'storage')

/** Git stores of the projects' files, from which turns are reverted. */
export const fileSnapshotDir = (): string => join(hostDataDir(), 'snapshot')

/** Those of all sessions, in every store. The folder may be one that the user shares with other files. */
export function outputFiles(): string[] {
  const moved = filesUnder(toolOutputDir()).filter((path) => basename(path).startsWith('tool_'))
  return [...moved, ...filesUnder(shellOutputDir())]
}

/** An id keeps the low 36 bits of its time, as nine hexadecimal digits. */
const ID_TIME = /^(?:sh|tool)_([0-9a-f]{9})/
const ID_PERIOD = 2 ** 36
/** How long a call that never ended is taken to have needed to start its shell. */
const START_MS = 1000
/** How long a v1 command that never ended is taken to have printed. */
const PRINTING_MS = 3_600_000
/** The tools that can start a shell on v2; `execute` runs code that calls the others. */
const SHELL_TOOLS = ['shell', 'execute']

export interface OutputFiles {
  certain: string[]
  /** Made while one of its commands ran, and neither proved to be that one's nor to be another's. */
  possible: string[]
}

/** Files that are named by an id, which tells when each was made. */
class FilesByTime {
  readonly #files: { path: string; time: number }[]
  readonly #bySecond: Map<number, { path: string; time: number }[]>

  constructor(paths: string[]) {
    this.#files = paths.map((path) => ({ path, time: Number.parseInt(ID_TIME.exec(basename(path))?.[1] ?? '', 16) }))
    this.#bySecond = Map.groupBy(this.#files, ({ time }) => Math.floor(time / 1000))
  }

  /** Those that are not empty. A call that never ended is taken to have lasted `orMs`. */
  madeDuring({ started, ended }: ToolCall, orMs: number): string[] {
    if (started === null) return []
    const from = started % ID_PERIOD
    const to = from + (ended === null ? orMs : ended - started)
    const first = Math.floor(from / 1000)
    const seconds = Math.floor(to / 1000) - first + 1
    const near =
      seconds > this.#bySecond.size
        ? this.#files
        : Array.from({ length: seconds }, (_, index) => this.#bySecond.get(first + index) ?? []).flat()
    return near.filter(({ path, time }) => time >= from && time <= to && fileSize(path) > 0).map(({ path }) => path)
  }
}

/** Finds the files that hold the output of messages' calls. */
export class OutputFinder {
  readonly #shellPaths = listFolder(shellOutputDir()).flatMap(listFolder)
  readonly #shells = new FilesByTime(this.#shellPaths)
  readonly #moved = new FilesByTime(listFolder(toolOutputDir()))
  /** Those of commands that are still running. */
  readonly #inUse = new Set(filesOfHosts().map(({ target }) => basename(target)))
  readonly #byId = new Map(this.#shellPaths.map((path) => [basename(path, '.out'), path]))

  filesOf({ parts }: Message): OutputFiles {
    const files: OutputFiles = { certain: [], possible: [] }
    for (const call of parts.filter((part) => part.type === 'tool')) {
      // Only the name is trusted: the path is stored data, and the folder may have moved since.
      const moved = basename(optionalText(call.metadata.outputPath) ?? '')
      if (moved.startsWith('tool_')) files.certain.push(join(toolOutputDir(), moved))
      if (mayHaveLostFile(call))
        files.possible.push(...this.#moved.madeDuring(call, PRINTING_MS).filter((path) => basename(path) !== moved))
      if (!SHELL_TOOLS.includes(call.name)) continue
      const named = this.#byId.get(call.callId) ?? this.#byId.get(optionalText(call.metadata.shellID) ?? '')
      // An ordinary call does not name its file.
      const during = named
        ? []
        : this.#shells.madeDuring(call, START_MS).filter((path) => !this.#inUse.has(basename(path)))
      const alike = named ? [named] : during.filter((path) => isOutputOf(call, path))
      if (alike.length === 1) files.certain.push(...alike)
      else files.possible.push(...(alike.length > 0 ? alike : during))
    }
    return files
  }
}

/** v1 names a long output's file only once the command ends, and on a busy machine it may then start a second one. */
function mayHaveLostFile({ name, metadata }: ToolCall): boolean {
  return name === 'bash' && (metadata.truncated === true || text(metadata.output).startsWith('...'))
}

/** What the host puts after the output of a command that failed. */
const ENDING = /^\s*(?:$|Exited with code |Command exceeded timeout )/

function isOutputOf({ output }: ToolCall, path: string): boolean {
  if (output.includes(`/${basename(path)}]`)) return true
  if (fileSize(path) > Buffer.byteLength(output)) return false
  const printed = fs.readFileSync(path, 'utf8')
  return output.startsWith(printed) && ENDING.test(output.slice(printed.length))
}

/** Gives what `storage/` holds of a session: all its history before release 1.2, and its diffs since. */
export function storageFinder(): (id: string) => string[] {
  const storage = storageDir()
  const folders = [...listFolder(storage), ...listFolder(join(storage, 'session'))]
  return (id) => {
    if (!/^ses[\w-]+$/.test(id)) return []
    const messages = join(storage, 'message', id)
    const messageIds = listFolder(messages)
      .map((file) => basename(file, '.json'))
      .filter((name) => name.startsWith('msg'))
    const parts = messageIds.map((name) => join(storage, 'part', name))
    return [...parts, messages, ...folders.map((folder) => join(folder, `${id}.json`))].filter((path) =>
      fs.existsSync(path),
    )
  }
}

/** The files that are known to belong to these sessions. */
export function sessionFiles(store: Store, ids: readonly string[]): { outputs: string[]; storage: string[] } {
  const finder = new OutputFinder()
  const outputs = generationsOf(store).flatMap((tables) =>
    ids.flatMap((id) => [
      ...readMessages(tables, tables.reader.messageIds(id)).flatMap((message) => finder.filesOf(message).certain),
    ]),
  )
  return { outputs: [...new Set(outputs)], storage: ids.flatMap(storageFinder()).flatMap(filesUnder) }
}

export const isPromptHistory = (path: string): boolean => /^prompt-(history|stash)/.test(basename(path))

/** Files of all sessions together, which can quote any one's commands and prompts. */
export function sharedHostFiles(): string[] {
  const log = join(hostDataDir(), 'log')
  const histories = listFolder(join(stateHome(), 'opencode')).filter(isPromptHistory)
  return [...(listFolder(log).length > 0 ? [log] : []), ...histories]
}
