// Seeded damage of the kinds that real stores hold.
import { DatabaseSync } from 'node:sqlite'
import fc from 'fast-check'

const ODD_NUMBERS = [0, -1, 0.5, -1e15, 8.64e15, 8.64e15 + 1, 253402300800000, 1e308, -1e308]
const ODD_JSON = [
  null,
  true,
  '',
  'later',
  '__proto__',
  'constructor',
  [],
  [null],
  [[]],
  {},
  { type: 'later' },
  ...ODD_NUMBERS,
]
const BROKEN_JSON = ['', ' ', '{', '{"text":"cut of', 'null', '[]', '7', '"text"', '{}', '\0', "{a:'json5'}"]
const ODD_CELLS = [null, Uint8Array.of(0xff, 0), 2n ** 63n - 1n, -(2n ** 63n), 'later', ...BROKEN_JSON, ...ODD_NUMBERS]

const TABLES = /^(session|session_v2|session_message|session_part|message|part|todo|project|event|event_sequence)$/
/** A row with another key is another row, which the orphans cover. */
const KEYS = ['id', 'session_id', 'message_id', 'aggregate_id']

const nth = (items, index) => items[index % items.length]

function pathsIn(value, path: string[] = []): string[][] {
  const children = typeof value === 'object' && value !== null ? Object.entries(value) : []
  return children.flatMap(([key, child]) => [[...path, key], ...pathsIn(child, [...path, key])])
}

/** Each is given a row and two random numbers. */
const ROW_DAMAGE = {
  cell(row, which, how) {
    const columns = Object.keys(row).filter((name) => name !== 'rowid' && !KEYS.includes(name))
    return [nth(columns, which), nth(ODD_CELLS, how)]
  },
  brokenJson: (_row, _which, how) => ['data', nth(BROKEN_JSON, how)],
  field(row, which, how) {
    const data = JSON.parse(row.data)
    const path = nth(pathsIn(data), which)
    path.slice(0, -1).reduce((value, key) => value[key], data)[path.at(-1)] = nth(ODD_JSON, how)
    return ['data', JSON.stringify(data)]
  },
}

const large = fc.noBias(fc.nat(1_000_000))
const kinds = ['cell', 'cell', 'cell', 'field', 'field', 'field', 'field', 'field', 'brokenJson', 'orphan', 'parent']

export const damage = fc.array(fc.tuple(fc.constantFrom(...kinds), large, large, large), {
  minLength: 120,
  maxLength: 120,
})

/** Adds a table and columns of a later OpenCode, then does the damage. The session `spared` keeps its row. */
export function applyDamage(store, steps, spared: string[]) {
  using db = new DatabaseSync(store, { enableForeignKeyConstraints: false, readBigInts: true })
  const names = db.prepare(`SELECT name FROM sqlite_schema WHERE type = 'table'`).all()
  const tables = names.map(({ name }) => String(name)).filter((name) => TABLES.test(name))
  const sessions = tables.includes('session_v2') ? 'session_v2' : 'session'
  db.exec(
    `BEGIN; CREATE TABLE "later table" (session_id REFERENCES ${sessions} (id) ON DELETE CASCADE, "odd ""name""")`,
  )
  db.exec(`INSERT INTO "later table" SELECT id, randomblob(4) FROM ${sessions}`)
  for (const table of tables) db.exec(`ALTER TABLE ${table} ADD COLUMN "order" DEFAULT 'later'`)

  const rows = tables.flatMap((table) =>
    db
      .prepare(`SELECT rowid, * FROM ${table}`)
      .all()
      .map((row) => ({ table, row })),
  )
  const sessionRows = rows.filter(({ table }) => table === sessions)
  const withJson = rows.filter(({ table, row }) => row.data && table !== 'event')
  const set = ({ table, row }, column, value) =>
    db.prepare(`UPDATE OR IGNORE ${table} SET "${column}" = ? WHERE rowid = ?`).run(value, row.rowid)

  for (const [kind, where, which, how] of steps) {
    if (kind === 'parent') {
      set(nth(sessionRows, where), 'parent_id', how % 4 ? nth(sessionRows, which).row.id : 'ses_gone')
    } else if (kind === 'orphan') {
      const { table, row } = nth(rows, where)
      if (!spared.includes(row.id)) db.prepare(`DELETE FROM ${table} WHERE rowid = ?`).run(row.rowid)
    } else {
      const target = nth(kind !== 'cell' ? withJson : where % 2 ? sessionRows : rows, where >> 1)
      set(target, ...(ROW_DAMAGE[kind](target.row, which, how) as [string, unknown]))
    }
  }
  db.exec('COMMIT')
}
