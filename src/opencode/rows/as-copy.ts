import type { Row } from '../../sqlite/database.ts'
import { number, text } from '../../support/narrow.ts'
import { derivedId } from '../convert/ids.ts'
import { divergedAt } from '../messages/compare.ts'
import { conversationIds } from '../messages/conversation.ts'
import type { Store } from '../store.ts'
import { SESSION_TABLES } from './ownership.ts'
import type { TableRow } from './transfer.ts'

/** What a conversation consists of. Its share link, schedules and jobs stay with the original. */
export const COPIED_TABLES =
  /^(session|session_v2|message|part|todo|session_message|session_part|session_inbox|blob_ref|event_sequence|instruction_entry)$/
const SHARED_TABLES = /^(project|blob)$/
const ID_COLUMN = /^(id|session_id|message_id|parent_id|aggregate_id)$/
const JSON_COLUMNS = ['data', 'revert']

/** An id that is a whole JSON value. One that is mentioned in some text is left as it was said. */
const JSON_ID = /"((?:ses|msg)_[\w-]+)"/g

export const COPY_MARK = ' (recovered)'

/** The same rows under new ids, so that they can stand beside the session that they have diverged from. */
export function* asCopy(
  rows: Iterable<TableRow>,
  source: Store,
  target: Store,
  tree: { id: string; members: string[]; title: string },
  copySeed: string,
): Generator<TableRow> {
  const own = new Set(tree.members.flatMap((id) => [id, ...conversationIds(source, id)]))
  const renamed = (id: string): string => (own.has(id) ? copiedId(id, copySeed) : id)

  for (const { table, row } of rows) {
    if (SHARED_TABLES.test(table)) yield { table, row }
    if (!COPIED_TABLES.test(table)) continue
    const copy = renamedRow(row, renamed)
    if (typeof row.id === 'string') copy.id = copiedId(row.id, copySeed)
    if (SESSION_TABLES.includes(table)) {
      copy.share_url = null
      if (row.id === tree.id) copy.title = tree.title + COPY_MARK
      // As in a fork, messages older than the session are copies, whose cost is not counted again.
      copy.time_created = Math.max(number(row.time_created), divergedAt(target, source, text(row.id)) ?? 0)
    }
    yield { table, row: copy }
  }
}

/** A row with other ids in the place of those of sessions and messages. */
export function renamedRow(row: Row, renamed: (id: string) => string): Row {
  const copy: Row = { ...row }
  for (const [column, value] of Object.entries(row)) {
    if (typeof value !== 'string') continue
    if (ID_COLUMN.test(column)) copy[column] = renamed(value)
    if (JSON_COLUMNS.includes(column)) copy[column] = value.replace(JSON_ID, (_, id: string) => `"${renamed(id)}"`)
  }
  return copy
}

/** Few enough digits change that the ids of a session's messages and parts keep their order. */
export function copiedId(id: string, copySeed: string): string {
  return derivedId(id, `${copySeed}:${id}`, 10)
}
