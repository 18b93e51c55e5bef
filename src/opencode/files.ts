// The files that OpenCode keeps beside its store for a session, all of which outlive its own delete.
import { basename, join } from 'node:path'
import type { Message, ToolCall } from '../model/message.ts'
import { fs } from '../support/builtins.ts'
import { optionalText } from '../support/narrow.ts'
import { hostDataDir, pathFromEnv, stateHome } from '../support/paths.ts'
import { fileSize, listFolder } from '../support/private-files.ts'

export function toolOutputDir(): string {
  return pathFromEnv('OPENCODE_SESSION_TOOL_OUTPUT_DIR') ?? join(hostDataDir(), 'tool-output')
}

/** Where OpenCode 2 keeps all that its shells print, in a folder for each project. */
export const shellOutputDir = (): string => join(hostDataDir(), 'shell')

/** An id keeps the low 36 bits of its time, as nine hexadecimal digits. */
const ID_TIME = /^sh_([0-9a-f]{9})/
const ID_PERIOD = 2 ** 36
/** How long a call that never ended is taken to have needed to start its shell. */
const START_MS = 1000
/** The tools that can start a shell on v2; `execute` runs code that calls the others. */
const SHELL_TOOLS = ['shell', 'execute']

export interface OutputFiles {
  certain: string[]
  /** Made while a command ran whose output was not stored, so there is nothing to compare them with. */
  possible: string[]
}

/** Finds the files that hold the output of messages' calls. */
export class OutputFinder {
  readonly #shells = listFolder(shellOutputDir())
    .flatMap(listFolder)
    .map((path) => ({ path, time: Number.parseInt(ID_TIME.exec(basename(path))?.[1] ?? '', 16) }))
  readonly #bySecond = Map.groupBy(this.#shells, ({ time }) => Math.floor(time / 1000))
  readonly #byId = new Map(this.#shells.map(({ path }) => [basename(path, '.out'), path]))

  filesOf({ parts }: Message): OutputFiles {
    const files: OutputFiles = { certain: [], possible: [] }
    for (const call of parts.filter((part) => part.type === 'tool')) {
      // Only the name is trusted: the path is stored data, and the folder may have moved since.
      const moved = basename(optionalText(call.metadata.outputPath) ?? '')
      if (moved.startsWith('tool_')) files.certain.push(join(toolOutputDir(), moved))
      if (!SHELL_TOOLS.includes(call.name)) continue
      const named = this.#byId.get(call.callId) ?? this.#byId.get(optionalText(call.metadata.shellID) ?? '')
      const during = named ? [] : this.#startedDuring(call)
      const own = named ? [named] : during.filter((path) => isOutputOf(call, path))
      files.certain.push(...own)
      if (own.length === 0) files.possible.push(...during)
    }
    return files
  }

  /** An ordinary call does not name its file. */
  #startedDuring({ started, ended }: ToolCall): string[] {
    if (started === null) return []
    const from = started % ID_PERIOD
    const to = from + (ended === null ? START_MS : ended - started)
    const seconds = Math.floor(to / 1000) - Math.floor(from / 1000) + 1
    const near =
      seconds > this.#bySecond.size
        ? this.#shells
        : Array.from(
            { length: seconds },
            (_, index) => this.#bySecond.get(Math.floor(from / 1000) + index) ?? [],
          ).flat()
    return near.filter(({ path, time }) => time >= from && time <= to && fileSize(path) > 0).map(({ path }) => path)
  }
}

function isOutputOf({ output }: ToolCall, path: string): boolean {
  if (output.includes(basename(path))) return true
  return fileSize(path) <= 2 * Buffer.byteLength(output) && output.includes(fs.readFileSync(path, 'utf8').trim())
}

/** What `storage/` holds of these sessions: all their history before release 1.2, and their diffs since. */
export function storageFiles(ids: readonly string[]): string[] {
  const storage = join(hostDataDir(), 'storage')
  const folders = [...listFolder(storage), ...listFolder(join(storage, 'session'))]
  return ids
    .filter((id) => /^ses[\w-]+$/.test(id))
    .flatMap((id) => {
      const messages = join(storage, 'message', id)
      const parts = listFolder(messages)
        .map((file) => basename(file, '.json'))
        .filter((name) => name.startsWith('msg'))
      return [
        ...parts.map((name) => join(storage, 'part', name)),
        messages,
        ...folders.map((folder) => join(folder, `${id}.json`)),
      ]
    })
    .filter((path) => fs.existsSync(path))
}

/** Files of all sessions together, which can quote any one's commands and prompts. */
export function sharedHostFiles(): string[] {
  const log = join(hostDataDir(), 'log')
  const histories = listFolder(join(stateHome(), 'opencode')).filter((path) =>
    /^prompt-(history|stash)/.test(basename(path)),
  )
  return [...(listFolder(log).length > 0 ? [log] : []), ...histories]
}
