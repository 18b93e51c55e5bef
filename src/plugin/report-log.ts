import { join } from 'node:path'
import { fs } from '../support/builtins.ts'
import { fileTimestamp } from '../support/format.ts'
import { logDir } from '../support/paths.ts'
import { makePrivateDir, PRIVATE_FILE, writePrivate } from '../support/private-files.ts'

const KEPT_IN_LATEST = 20

/** Every report starts with this, at the start of a line, where stored text never stands. */
export const REPORT_HEADING = '# OpenCode sessions'

/** Writes a report to its own file, whose path it returns, and to the end of `latest.md`. */
export function logReport(report: string): string {
  const folder = makePrivateDir(logDir())
  const entry = `${report}\n\n`
  let path = join(folder, `${fileTimestamp()}.md`)
  for (let time = Date.now(); fs.existsSync(path); time++) path = join(folder, `${fileTimestamp(time)}.md`)
  writePrivate(path, entry)

  // Appended, so that `tail -F` prints only what is new until the file has to be trimmed.
  const latest = join(folder, 'latest.md')
  fs.appendFileSync(latest, entry, { mode: PRIVATE_FILE })
  const reports = fs.readFileSync(latest, 'utf8').split(new RegExp(`^(?=${REPORT_HEADING})`, 'm'))
  if (reports.length > KEPT_IN_LATEST) writePrivate(latest, reports.slice(-KEPT_IN_LATEST).join(''))
  return path
}
