import { join } from 'node:path'
import { type Store, settledStamp } from '../store/store.ts'
import { fs } from '../support/builtins.ts'
import { fields, isFields, parseJson } from '../support/narrow.ts'
import { cacheDir } from '../support/paths.ts'
import { writePrivate } from '../support/private-files.ts'

/** Raise this whenever a report would come out differently. */
const FORMAT = 1

const folderOf = (storePath: string): string => join(cacheDir(storePath), 'last-reports')

/** Reports are in local time. */
function timeZone(): string {
  const offsets = [0, 6].map((month) => new Date(new Date().getFullYear(), month).getTimezoneOffset())
  return `${process.env.TZ}/${offsets}`
}

/** Gives the same figures as last time for as long as nothing at all is written to the store. */
export async function remembered<Figures extends object>(
  store: Store,
  name: string,
  work: () => Promise<Figures>,
): Promise<Figures> {
  const stamp = settledStamp(store.path)
  if (stamp === null) return work()

  const file = join(folderOf(store.path), `${name}.json`)
  const key = `${FORMAT}/${stamp}/${timeZone()}`
  const last = fields(fs.existsSync(file) && parseJson(fs.readFileSync(file, 'utf8')))
  // Under this key the file can only be what `work` gave.
  if (last.key === key && isFields(last.figures)) return last.figures as Figures

  const figures = await work()
  try {
    // A session that was erased meanwhile must not be written down again.
    if (settledStamp(store.path) === stamp) writePrivate(file, JSON.stringify({ key, figures }))
  } catch {
    // A report must work on a full or read-only disk too.
  }
  return figures
}

export function forgetReports(storePath: string): void {
  fs.rmSync(folderOf(storePath), { recursive: true, force: true })
}
