import { resolve } from 'node:path'
import { MESSAGE_LIMIT } from '../store/parse.ts'
import { fs } from '../support/builtins.ts'
import { UserError } from '../support/errors.ts'
import { formatBytes } from '../support/format.ts'
import { isWithin, toolOutputDir, withTilde } from '../support/paths.ts'

/** Output that the host moved to a file. The path comes from stored data, so only the host's own folder is trusted. */
export function readMovedOutput(storedPath: string): string {
  const folder = toolOutputDir()
  const named = resolve(folder, storedPath)
  const real = fs.existsSync(named) ? fs.realpathSync(named) : undefined
  if (real ? !(fs.existsSync(folder) && isWithin(real, fs.realpathSync(folder))) : !isWithin(named, folder)) {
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
