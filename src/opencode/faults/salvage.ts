// What salvaging needs to know of OpenCode's tables, and what OpenCode needs of a salvaged store in order to start.

import { Database } from '../../sqlite/database.ts'
import { type Definition, definitionsOf } from '../../sqlite/salvage/definitions.ts'
import { salvageRows } from '../../sqlite/salvage/salvage.ts'
import type { PartialRow } from '../../sqlite/salvage/table.ts'
import { Schema } from '../../sqlite/schema.ts'
import { pageFaults, unlessDamaged } from '../../sqlite/soundness.ts'
import { fs } from '../../support/builtins.ts'
import { UserError } from '../../support/errors.ts'
import { text } from '../../support/narrow.ts'
import type { Task } from '../../support/task.ts'
import { internals } from '../internals.ts'
import { storeOn } from '../store.ts'
import type { Copies } from './copies.ts'
import { fillGaps, type Losses } from './gaps.ts'

/** By table, how the first column of its rows starts. */
const FIRST_VALUE: Record<string, RegExp> = {
  session: /^ses_/,
  session_v2: /^ses_/,
  message: /^msg_/,
  session_message: /^msg_/,
  session_inbox: /^msg_/,
  session_input: /^msg_/,
  session_part: /^msg_/,
  part: /^prt_/,
  event: /^evt_/,
  event_sequence: /^(ses_|[\da-f]{40}$|global$)/,
  migration: /^\d{14}_/,
  data_migration: /^\D/,
  project: /^([\da-f]{40}|global)$/,
  project_directory: /^([\da-f]{40}|global)$/,
  worktree: /^([\da-f]{40}|global)$/,
  instruction_blob: /^[\da-f]{64}$/,
  blob: /^[\da-f]{64}$/,
  kv: /^(?![\da-f]{40}$|ses_|msg_)/,
}

function recognises(table: string, row: PartialRow): boolean {
  const first = text(Object.values(row)[0])
  if (Object.keys(row)[0] === 'session_id') return first.startsWith('ses_')
  return FIRST_VALUE[table]?.test(first) ?? !/^(ses|msg|prt|evt)_/.test(first)
}

/** The tables that the releases which we know make. */
function knownSchemas(): Definition[][] {
  return ['v2/schema', 'v1/schema', 'v2/migrated-schema'].map((name) => {
    const db = new Database(':memory:', 'write')
    try {
      db.exec(fs.readFileSync(new URL(`../${name}.sql`, import.meta.url), 'utf8'))
      return definitionsOf(db)
    } finally {
      db.close()
    }
  })
}

/**
 * Builds a sound store in the new file `to` from the damaged file at `path`, on which no connection of ours may be open.
 * `copies` are earlier copies of it, from which the rows that are lost are taken.
 */
export function salvageInto(path: string, to: string, copies: Copies, task: Task): Losses {
  const schemas = (): Definition[][] => [
    ...copies.of('').map((copy) =>
      unlessDamaged(
        () => definitionsOf(internals(copy).db),
        () => [],
      ),
    ),
    ...knownSchemas(),
  ]
  const into = Database.own(to)
  let losses: Losses
  try {
    const salvage = salvageRows(path, into, { schemas, recognises, changedAt: 'time_updated' }, task)
    task.progress('Filling the gaps', 0, 0)
    losses = into.transaction(() => fillGaps(storeOn(into, new Schema(into), path), salvage, copies))
  } finally {
    into.close()
  }
  task.progress('Checking the new file', 0, 0)
  const [fault] = pageFaults(to, 'thorough')
  if (fault)
    throw new UserError(`The salvaged copy of ${path} is not sound (${fault}), so nothing was changed; check the disk.`)
  return losses
}
