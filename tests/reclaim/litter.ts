import { readdirSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { idOf, sessionTable, sql } from '../support/stores.ts'

/** Removes a session's own row as a tool without foreign keys would, leaving all the rest. Gives its id. */
export function orphan(store, title) {
  const id = idOf(store, title)
  sql(store, `DELETE FROM ${sessionTable(store)} WHERE id = ?`, id)
  return id
}

export function addFreePages(store, bytes = 2_000_000) {
  sql(store, `CREATE TABLE filler AS SELECT zeroblob(${bytes}) AS content`)
  sql(store, 'DROP TABLE filler')
}

export function soundness(store) {
  return [...sql(store, 'PRAGMA integrity_check'), ...sql(store, 'PRAGMA foreign_key_check')]
}

/** The files beside a store that are named after it, but for SQLite's own two. */
export function strays(store) {
  const name = basename(store)
  return readdirSync(dirname(store)).filter(
    (file) => file.startsWith(name) && ![name, `${name}-wal`, `${name}-shm`].includes(file),
  )
}
