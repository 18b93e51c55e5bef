// Reads a file that OpenCode's export, or ours, wrote.
import type { Generation } from '../../model/session.ts'
import { fs } from '../../support/builtins.ts'
import { errorCode, UserError } from '../../support/errors.ts'
import { formatBytes } from '../../support/format.ts'
import { type Fields, fields, isFields, text } from '../../support/narrow.ts'
import type { TableRow } from '../rows/transfer.ts'
import { importedRows as v1Rows } from '../v1/importer.ts'
import { importedRows as v2Rows } from '../v2/importer.ts'
import { type Ids, isUsableId, madeId } from './ids.ts'
import { createdTime } from './session-rows.ts'

/** A file is parsed whole, which takes several times its size in memory. docs/import.md states it. */
export const EXPORT_FILE_LIMIT = 250_000_000

export interface ExportFile {
  generation: Generation
  sessionId: string
  /** Throws a `UserError` on reaching a message that OpenCode could not open. */
  rows(ids: Ids): Iterable<TableRow>
}

/** The message of each `UserError` completes "FILE was not imported: …". */
export function readExportFile(path: string): ExportFile {
  const parsed = fields(parse(readText(path)))
  // OpenCode 2's API wraps an export in `data`.
  const { info, messages, unfinished = [], queued = [] } = 'info' in parsed ? parsed : fields(parsed.data)
  if (!isFields(info) || !Array.isArray(messages))
    throw new UserError('it is not an export of OpenCode, as it has no "info" and "messages"')

  const created = createdTime(info, 'the session')
  const id = isUsableId('ses', info.id) ? info.id : madeId('ses', created, 1, `${created}:${text(info.slug)}`)
  const document = {
    id,
    info,
    messages: records(messages, 'messages'),
    unfinished: records(unfinished, 'unfinished'),
    queued: records(queued, 'queued'),
  }
  const [first] = document.messages
  const generation = (first ? 'info' in first : !('location' in info)) ? 'v1' : 'v2'
  return { generation, sessionId: id, rows: (ids) => ({ v1: v1Rows, v2: v2Rows })[generation](document, ids) }
}

function records(value: unknown, name: string): Fields[] {
  if (Array.isArray(value) && value.every(isFields)) return value
  throw new UserError(`its "${name}" is not a list of messages`)
}

function readText(path: string): string {
  const stats = fs.statSync(path, { throwIfNoEntry: false })
  if (!stats?.isFile()) throw new UserError(stats ? 'it is not an ordinary file' : 'there is no such file or folder')
  // Reading a store, or a file beside it, would drop this process's locks on it.
  if (/\.(db|sqlite3?)(-wal|-shm|-journal)?$/.test(path))
    throw new UserError('it is a store; recover --all --from takes sessions from one')
  if (stats.size > EXPORT_FILE_LIMIT) {
    throw new UserError(
      `it has ${formatBytes(stats.size)}, and the limit is ${formatBytes(EXPORT_FILE_LIMIT)}; copy the store that it came from, and use recover --from`,
    )
  }
  const bytes = fs.readFileSync(path)
  try {
    // Windows PowerShell redirects to UTF-16.
    return new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8', { fatal: true }).decode(bytes)
  } catch (error) {
    if (errorCode(error) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error
    throw new UserError('it is not text in UTF-8 or UTF-16; export the session again, or save the file as UTF-8')
  }
}

/** OpenCode 1 announces an export, and a redirect can catch that too. */
const ANNOUNCEMENT = /^[^{]{0,200}Exporting session[^{]*/

function parse(content: string): unknown {
  if (!/\S/.test(content)) throw new UserError('it is empty')
  try {
    return JSON.parse(content.replace(ANNOUNCEMENT, ''))
  } catch (error) {
    // The parser's own words can quote the file, which may hold a secret.
    const place = /line \d+ column \d+/.exec(String(error))
    const cause = content.trimEnd().endsWith('}') ? 'it is not valid JSON' : 'it is cut short, or is not JSON'
    throw new UserError(place ? `${cause} (${place[0]})` : cause)
  }
}
