// Ways of damaging a store's file, aimed with SQLite's own map of its pages.
import { closeSync, openSync, statSync, truncateSync, writeSync } from 'node:fs'
import { sessionTable, sql } from '../support/stores.ts'

const PAGE = 4096

export function overwritePage(path, number, bytes = Buffer.alloc(PAGE), offset = 0) {
  const file = openSync(path, 'r+')
  writeSync(file, bytes, 0, bytes.length, (number - 1) * PAGE + offset)
  closeSync(file)
}

export const pagesOf = (path, name, type) =>
  sql(path, 'SELECT pageno FROM dbstat WHERE name = ? AND pagetype = ?', name, type).map(({ pageno }) => pageno)

/** The table that holds what was said. */
export const textTable = (path) => (sessionTable(path) === 'session' ? 'part' : 'session_message')

const zero = (name, type) => (path, random) => overwritePage(path, random.pick(pagesOf(path, name(path), type)))
const freePages = (path) => {
  const used = new Set(sql(path, 'SELECT pageno FROM dbstat').map(({ pageno }) => pageno))
  const [{ page_count: length }] = sql(path, 'PRAGMA page_count')
  return Array.from({ length }, (_, index) => index + 1).filter((page) => !used.has(page))
}

/** These cost no row. */
export const HARMLESS = {
  'an interior page': zero(textTable, 'internal'),
  'an index page': zero((path) => `sqlite_autoindex_${textTable(path)}_1`, 'leaf'),
  'the free pages': (path) => {
    for (const page of freePages(path)) overwritePage(path, page)
  },
  'the first page': (path) => overwritePage(path, 1),
  "the first page's schema": (path) => overwritePage(path, 1, Buffer.alloc(PAGE - 100), 100),
  'a leaf of the schema': zero(() => 'sqlite_schema', 'leaf'),
  'the counters of writes': zero(() => 'event_sequence', 'leaf'),
  'the list of migrations': zero(() => 'migration', 'leaf'),
}

export const HARMFUL = {
  'a leaf': zero(textTable, 'leaf'),
  'a leaf of sessions': zero(sessionTable, 'leaf'),
  'the projects': zero(() => 'project', 'leaf'),
  'an overflow page': (path, random) => {
    const firsts = `SELECT pageno FROM dbstat a WHERE name = ? AND path GLOB '*+000000' AND payload = ${PAGE - 4}
      AND EXISTS (SELECT 1 FROM dbstat b WHERE b.name = a.name AND b.path = replace(a.path, '+000000', '+000001'))`
    overwritePage(path, random.pick(sql(path, firsts, textTable(path))).pageno)
  },
  'noise in a leaf': (path, random) =>
    overwritePage(path, random.pick(pagesOf(path, textTable(path), 'leaf')), Buffer.from(random.hex(2 * PAGE), 'hex')),
  'a truncated file': (path, random) =>
    truncateSync(path, Math.floor(statSync(path).size * (0.8 + 0.15 * random.next()))),
}
