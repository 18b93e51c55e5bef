// The part of a session's row that both generations' exports give alike.
import type { Row } from '../../sqlite/database.ts'
import { UserError } from '../../support/errors.ts'
import { type Fields, fields, isFields, number, optionalNumber, optionalText } from '../../support/narrow.ts'
import { parseTokens } from '../messages/parse.ts'
import type { TableRow } from '../rows/transfer.ts'
import { isUsableId } from './ids.ts'

/** One session in the form of OpenCode's export. */
export interface SessionDocument {
  id: string
  info: Fields
  messages: Fields[]
  /** Only our own exports have these two. */
  unfinished: Fields[]
  queued: Fields[]
}

export const jsonOrNull = (value: unknown): string | null =>
  isFields(value) || Array.isArray(value) ? JSON.stringify(value) : null

/** The latest time that a `Date` can hold. */
const LAST_TIME = 8.64e15

/** When a session or message was made. `what` names it, for the refusal. */
export function createdTime({ time }: Fields, what: string): number {
  const created = optionalNumber(fields(time).created)
  if (created !== null && created >= 0 && created <= LAST_TIME) return created
  throw new UserError(`${what} has no valid time.created`)
}

/** OpenCode cannot open a session in which one of these is anything but a number. */
export function checkSpend({ cost, tokens }: Fields, what: string): void {
  const { cache, ...counts } = fields(tokens)
  const values = [cost, ...Object.values(counts), ...Object.values(fields(cache))]
  if (values.some((value) => value !== undefined && optionalNumber(value) === null))
    throw new UserError(`${what} has a cost or a count of tokens that is not a number`)
}

export function messageTimes(data: Fields, what: string): { time_created: number; time_updated: number } {
  const time_created = createdTime(data, what)
  return { time_created, time_updated: optionalNumber(fields(data.time).completed) ?? time_created }
}

/** Releases before 1.15 export no totals, and OpenCode only ever adds to those in the row. */
function spendColumns(info: Fields, messages: readonly Fields[]): Row {
  const payers = optionalNumber(info.cost) === null ? messages : [info]
  const sum = (value: (payer: Fields) => unknown): number => payers.reduce((all, one) => all + number(value(one)), 0)
  return {
    cost: sum(({ cost }) => cost),
    tokens_input: sum(({ tokens }) => parseTokens(tokens)?.input),
    tokens_output: sum(({ tokens }) => parseTokens(tokens)?.output),
    tokens_reasoning: sum(({ tokens }) => parseTokens(tokens)?.reasoning),
    tokens_cache_read: sum(({ tokens }) => parseTokens(tokens)?.cacheRead),
    tokens_cache_write: sum(({ tokens }) => parseTokens(tokens)?.cacheWrite),
  }
}

/** `messages` are each message's data. */
export function commonColumns(id: string, info: Fields, messages: readonly Fields[]): Row {
  checkSpend(info, 'the session')
  const time = fields(info.time)
  const created = createdTime(info, 'the session')
  return {
    id,
    project_id: optionalText(info.projectID) ?? 'global',
    parent_id: isUsableId('ses', info.parentID) ? info.parentID : null,
    slug: optionalText(info.slug) ?? id.slice(-8).toLowerCase(),
    version: optionalText(info.version) ?? 'unknown',
    agent: optionalText(info.agent),
    model: jsonOrNull(info.model),
    metadata: jsonOrNull(info.metadata),
    revert: jsonOrNull(info.revert),
    ...spendColumns(info, messages),
    time_created: created,
    time_updated: optionalNumber(time.updated) ?? created,
    time_archived: optionalNumber(time.archived),
  }
}

/** `root` is the top of the session's checkout. */
export function projectRow(id: unknown, root: string, isRepository: boolean): TableRow {
  const row = id === 'global' ? { id, worktree: '/' } : { id, worktree: root, vcs: isRepository ? 'git' : null }
  return { table: 'project', row }
}
