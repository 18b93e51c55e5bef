// The schema of a damaged file.

import { optionalText, text } from '../../support/narrow.ts'
import type { Database } from '../database.ts'
import { type Hole, type StoredRecord, type Trees, textOf } from './trees.ts'

/** A row of `sqlite_schema`. */
export interface Definition {
  type: string
  name: string
  table: string
  /** Zero where it has no pages, or they are not known. */
  root: number
  /** Null for the index that a key brings with it. */
  sql: string | null
}

const TYPES = ['table', 'index', 'view', 'trigger']
const GARBLED = /[^\P{Cc}\s]|\uFFFD/u

function definition({ values, cut }: StoredRecord): Definition[] {
  const [type = '', name, table, , sql = null] = values.map(textOf)
  const root = values[3]
  const isSound =
    TYPES.includes(type) &&
    typeof root === 'bigint' &&
    values.length === 5 &&
    !cut &&
    !GARBLED.test([name, table, sql].join())
  return isSound && name && table ? [{ type, name, table, root: Number(root), sql }] : []
}

const isDefinition = (record: StoredRecord): boolean => definition(record).length > 0

/** Those that are lost are taken from one of `models`. Undefined if that cannot be done. */
export function readDefinitions(trees: Trees, models: () => Definition[][]): Definition[] | undefined {
  const holes: Hole[] = []
  const records = [...trees.records('table', 1, holes)]
  const found = records.flatMap(definition)
  const isIntact = holes.length === 0 && found.length === records.length
  for (const leaf of isIntact ? [] : trees.strayLeaves()) {
    if (trees.peek(leaf).some(isDefinition)) found.push(...trees.records('table', leaf, []).flatMap(definition))
  }
  // A free page can hold an earlier definition, and tables only ever gain columns.
  const longest = (versions: Definition[]): Definition[] =>
    versions.toSorted((a, b) => (b.sql?.length ?? 0) - (a.sql?.length ?? 0)).slice(0, 1)
  const definitions = [...Map.groupBy(found, ({ name }) => name).values()].flatMap(longest)
  if (isIntact) return definitions
  // The first page only leads to those that hold the definitions, so without it they can all be left, of whatever release.
  const onlyFirstIsLost = records.length === 0 && isSelfContained(definitions)
  return completed(definitions, models()) ?? (onlyFirstIsLost ? definitions : undefined)
}

/** Whether every table that they mention is among them. */
function isSelfContained(definitions: Definition[]): boolean {
  const names = new Set(definitions.map(({ name }) => name))
  const parents = ({ sql }: Definition): string[] =>
    Array.from(text(sql).matchAll(/REFERENCES\s+["`]?(\w+)/gi), ([, name = '']) => name)
  return names.size > 0 && definitions.every((one) => [one.table, ...parents(one)].every((name) => names.has(name)))
}

/** Those of a sound database, to stand in for lost ones. */
export function definitionsOf(db: Database): Definition[] {
  return db.all('SELECT type, name, tbl_name, sql FROM main.sqlite_schema WHERE sql NOT NULL').map((row) => ({
    type: text(row.type),
    name: text(row.name),
    table: text(row.tbl_name),
    root: 0,
    sql: optionalText(row.sql),
  }))
}

const plain = ({ sql }: Definition): string => text(sql).replace(/IF NOT EXISTS|[\s"`]/g, '')

/** Adds what is missing from the first of `models` that agrees with all that is left. Undefined if none does. */
function completed(left: Definition[], models: Definition[][]): Definition[] | undefined {
  const written = left.filter(({ sql }) => sql !== null)
  const model = models.find((candidate) =>
    written.every((one) => candidate.some((other) => other.name === one.name && plain(other) === plain(one))),
  )
  if (!model || written.length === 0) return undefined
  return [...left, ...model.filter(({ name }) => !left.some((one) => one.name === name))]
}
