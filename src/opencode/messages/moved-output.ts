// The whole of an output that the host cut, from the file in which it keeps it.
import { join, resolve } from 'node:path'
import type { Message, ToolCall } from '../../model/message.ts'
import { fs } from '../../support/builtins.ts'
import { UserError } from '../../support/errors.ts'
import { formatBytes } from '../../support/format.ts'
import { optionalText } from '../../support/narrow.ts'
import { isFolder, isWithin, withTilde } from '../../support/paths.ts'
import { shellOutputDir, toolOutputDir } from '../files.ts'
import { MESSAGE_LIMIT } from './parse.ts'

export interface MovedOutput {
  /** It comes from stored data, so it is not trusted. */
  path: string
  /** The host's folder that it must lie in. */
  folder: string
}

/** OpenCode 2 names a shell's file only in this line, which it puts after whatever the command printed. */
const SHELL_NOTICE = /^\[showing lines \d+-\d+ of \d+; full output saved to (.+)\]$/gm

export function findMovedOutput(call: ToolCall, { role }: Message): MovedOutput | undefined {
  const named = optionalText(call.metadata.outputPath)
  if (named) return { path: named, folder: toolOutputDir() }
  if (call.name !== 'shell' || call.metadata.truncated !== true) return undefined

  // A command that the user typed gets no such line, so one in its output is not the host's.
  const path = role === 'shell' ? typedCommandFile(call) : [...call.output.matchAll(SHELL_NOTICE)].at(-1)?.[1]
  return path === undefined ? undefined : { path, folder: shellOutputDir() }
}

/** It lies in the folder of the project that the session was in at the time. */
function typedCommandFile({ callId }: ToolCall): string {
  const name = `${callId}.out`
  const projects = isFolder(shellOutputDir()) ? fs.readdirSync(shellOutputDir()) : []
  return join(projects.find((project) => fs.existsSync(join(shellOutputDir(), project, name))) ?? '', name)
}

export function readMovedOutput({ path, folder }: MovedOutput): string {
  const named = resolve(folder, path)
  const real = fs.existsSync(named) ? fs.realpathSync(named) : undefined
  const isInside = real ? fs.existsSync(folder) && isWithin(real, fs.realpathSync(folder)) : isWithin(named, folder)
  if (!isInside) {
    throw new UserError(`PATH_TRAVERSAL: the output's file is not inside ${withTilde(folder)}, so it was not read.`)
  }

  const stats = real === undefined ? undefined : fs.statSync(real)
  if (!real || !stats?.isFile()) {
    throw new UserError(
      'The file with the whole output is gone, as OpenCode prunes them; call again without dereference_output_path.',
    )
  }
  if (stats.size > MESSAGE_LIMIT) {
    throw new UserError(`The output is ${formatBytes(stats.size)}, over the 100 MB limit; it is in ${withTilde(real)}.`)
  }
  return fs.readFileSync(real, 'utf8')
}
