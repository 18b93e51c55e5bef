// The logs of `/list_sessions --text`.
import { basename, join } from 'node:path'
import { fs } from '../support/builtins.ts'
import { fileTimestamp } from '../support/format.ts'
import { logDir } from '../support/paths.ts'
import { listFolder, makePrivateDir, PRIVATE_FILE, writePrivate } from '../support/private-files.ts'

const KEPT = 20
const LATEST = 'latest.md'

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
  const latest = join(folder, LATEST)
  fs.appendFileSync(latest, entry, { mode: PRIVATE_FILE })
  const reports = fs.readFileSync(latest, 'utf8').split(new RegExp(`^(?=${REPORT_HEADING})`, 'm'))
  if (reports.length > KEPT) writePrivate(latest, reports.slice(-KEPT).join(''))
  for (const old of datedLogs().slice(0, -KEPT)) fs.rmSync(old, { force: true })
  return path
}

/** Oldest first. The user may have pointed the logs at a folder with other files in it. */
function datedLogs(): string[] {
  return listFolder(logDir())
    .filter((path) => /^\d{4}-[\dT-]+Z\.md$/.test(basename(path)))
    .sort()
}

export const reportLogs = (): string[] => [...datedLogs(), join(logDir(), LATEST)].filter((log) => fs.existsSync(log))

/** A session's entry: a line with its title, and under it one that starts with its id. */
const ENTRY = /^- .*\n {2}(\S+) .*\n/gm

/** Gives the sessions that had asked for those lists. */
export function eraseFromLogs(ids: readonly string[]): string[] {
  const erased = new Set(ids)
  const askers: string[] = []
  for (const path of reportLogs()) {
    const log = fs.readFileSync(path, 'utf8')
    const rest = log.replace(ENTRY, (entry, id: string) => (erased.has(id) ? '' : entry))
    if (rest === log) continue
    writePrivate(path, rest)
    if (basename(path) !== LATEST) askers.push(...(/ \(current\)\n {2}(\S+) /.exec(rest)?.slice(1) ?? []))
  }
  return askers
}
