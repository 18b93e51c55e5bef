// What a session cost: the one rule, for lists, transcripts, exports and a session's report.

import type { Session, Tokens } from '../../model/session.ts'
import type { Paid } from '../../model/spend.ts'
import type { Row } from '../../sqlite/database.ts'
import { unlessDamaged } from '../../sqlite/soundness.ts'
import { JSON_LIST, validJson } from '../../sqlite/sql.ts'
import { list, number, parseJson } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import { MESSAGE_LIMIT, parseTokens } from '../messages/parse.ts'
import type { Store } from '../store.ts'

const TOKEN_COLUMNS = ['tokens_input', 'tokens_output', 'tokens_reasoning', 'tokens_cache_read', 'tokens_cache_write']
const PAID_COLUMNS = ['cost', ...TOKEN_COLUMNS]

/**
 * What these sessions themselves spent. A session's row is the source, since it also holds spend whose messages are
 * gone. Where the row holds none, as in releases before 1.15, the messages are added up. A fork's copies of its source's
 * messages never count: they are older than the fork, and only v2, which marks its forks, leaves them out of the row.
 */
export function ownSpend(store: Store, ids: readonly string[]): Paid {
  const { db, schema, reader } = internals(store)
  const table = reader.sessionTable
  const columns = [...PAID_COLUMNS, 'fork_session_id'].map((name) => `${schema.columnOrNull(table, name)} AS ${name}`)
  const sql = `SELECT id, time_created, ${columns.join(', ')} FROM ${table} WHERE id IN ${JSON_LIST}`
  const own = (row: Row): Paid => {
    const [id, created] = [String(row.id), number(row.time_created)]
    if (!holdsSpend(row)) return messageSpend(store, id, '>=', created)
    if (row.fork_session_id !== null) return rowSpend(row)
    return combine(rowSpend(row), messageSpend(store, id, '<', created), (all, copied) => Math.max(0, all - copied))
  }
  return total(db.all(sql, JSON.stringify(ids)).map(own))
}

export function ownCost(store: Store, ids: readonly string[]): number {
  return ownSpend(store, ids).cost
}

/** For a session that is about to be shown. */
export function withCost(store: Store, session: Session): Session {
  return { ...session, cost: ownCost(store, [session.id]) }
}

/** The totals as OpenCode keeps them in a session's row, with a v1 fork's copies, even where the row has no columns for them. */
export function recordedSpend(store: Store, row: Row): Paid {
  return 'cost' in row ? rowSpend(row) : messageSpend(store, String(row.id), '>=', 0)
}

function holdsSpend(row: Row): boolean {
  return PAID_COLUMNS.some((column) => number(row[column]) !== 0)
}

function rowSpend(row: Row): Paid {
  return {
    cost: number(row.cost),
    tokens: {
      input: number(row.tokens_input),
      output: number(row.tokens_output),
      reasoning: number(row.tokens_reasoning),
      cacheRead: number(row.tokens_cache_read),
      cacheWrite: number(row.tokens_cache_write),
    },
  }
}

const nothing = (): Paid => rowSpend({})

function messageSpend(store: Store, id: string, side: '<' | '>=', time: number): Paid {
  const { db, reader } = internals(store)
  const sql = `SELECT json_extract(${validJson('data')}, '$.cost', '$.tokens') FROM ${reader.messageTable}
     WHERE session_id = ? AND time_created ${side} ? AND octet_length(data) <= ${MESSAGE_LIMIT}`
  const pairs = unlessDamaged(
    () => db.column(sql, id, time),
    () => [],
  )
  return total(
    pairs.map((pair) => {
      const [cost, tokens] = list(parseJson(pair))
      return { cost: number(cost), tokens: parseTokens(tokens) ?? nothing().tokens }
    }),
  )
}

function total(parts: Paid[]): Paid {
  return parts.reduce((sum, part) => combine(sum, part, (a, b) => a + b), nothing())
}

function combine(a: Paid, b: Paid, join: (a: number, b: number) => number): Paid {
  const tokens = (kind: keyof Tokens): number => join(a.tokens[kind], b.tokens[kind])
  return {
    cost: join(a.cost, b.cost),
    tokens: {
      input: tokens('input'),
      output: tokens('output'),
      reasoning: tokens('reasoning'),
      cacheRead: tokens('cacheRead'),
      cacheWrite: tokens('cacheWrite'),
    },
  }
}
