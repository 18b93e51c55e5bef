import { join, resolve } from 'node:path'
import { fs } from '../support/builtins.ts'
import { absolutePath, configHome, homeDir } from '../support/paths.ts'

const SETTING = /^\s*(?:export\s+)?XDG_DOWNLOAD_DIR\s*=[ \t]*((?:"(?:\\.|[^"\\\n])*"|'[^'\n]*'|\\.|[^\s"'\\])*)/gm
const SHELL_QUOTING = /"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)/g
const HOME_VARIABLE = /^\$(?:HOME|\{HOME\})(?=\/|$)/

/** The XDG download folder, else `~/Downloads`. It may not exist yet. */
export function downloadFolder(): string {
  const setting = configuredFolder() || process.env.XDG_DOWNLOAD_DIR || ''
  const folder = absolutePath(setting.replace(HOME_VARIABLE, '~'), homeDir())
  // Pointing a user folder at the home folder is how XDG turns it off.
  return folder === resolve(homeDir()) ? join(folder, 'Downloads') : folder
}

/** The file is a shell script, so the last assignment counts. */
function configuredFolder(): string | undefined {
  let script: string
  try {
    script = fs.readFileSync(join(configHome(), 'user-dirs.dirs'), 'utf8')
  } catch {
    return undefined
  }
  const word = [...script.matchAll(SETTING)].at(-1)?.[1]
  return word?.replace(
    SHELL_QUOTING,
    (_, double?: string, single?: string, escaped?: string) =>
      double?.replace(/\\([$`"\\])/g, '$1') ?? single ?? escaped ?? '',
  )
}
