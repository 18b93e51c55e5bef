// The rows that carry sessions from one store into another.

import { dirname, join, relative } from 'node:path'
import type { Generation, Session } from '../../model/session.ts'
import type { Row } from '../../sqlite/database.ts'
import type { Step } from '../../sqlite/paced-writer.ts'
import { quote } from '../../sqlite/sql.ts'
import { fs } from '../../support/builtins.ts'
import { number, text } from '../../support/narrow.ts'
import { Conversion } from '../convert/conversion.ts'
import { migrationStart } from '../convert/migration.ts'
import { passage } from '../convert/passage.ts'
import { internals } from '../internals.ts'
import { folderProjectId, readProjects } from '../projects/projects.ts'
import { type Destination, destinationAt } from '../projects/repository.ts'
import { hasSession } from '../sessions/lookup.ts'
import type { Store } from '../store.ts'
import { generationsOf } from '../store.ts'
import { ownedRows, sharedRows, type TableRows, V1_ONLY_TABLES, WITH_MEMBERS } from './ownership.ts'

export interface TableRow {
  table: string
  row: Row
}

/** The event log only repeats the messages, and the host works out its instructions afresh. */
const LEFT_BEHIND = ['event', 'instruction_state']

export function canTransfer(source: Store, target: Store): boolean {
  return passage(source, target) !== 'none'
}

/** The folder that an arriving session is to have. Undefined leaves it, and its project, as its source has them. */
export type FolderFor = (session: Pick<Session, 'id' | 'directory' | 'projectId'>) => string | undefined

/** Which of a migrated store's tables each generation uses. */
const USES_TABLE: Record<Generation, (table: string) => boolean> = {
  v1: (table) => table === 'event_sequence' || V1_ONLY_TABLES.includes(table),
  v2: (table) => !V1_ONLY_TABLES.includes(table),
}

/** The rows that go with a session wherever it goes, apart from its project's. */
export function carriedRows(source: Store): TableRows[] {
  const { schema, migrated, generation } = internals(source)
  const owned = ownedRows(schema).filter(
    ({ table }) => (!migrated || USES_TABLE[generation](table)) && !LEFT_BEHIND.includes(table),
  )
  return [...owned, ...sharedRows(schema, owned).filter(({ table }) => table !== 'project')]
}

export class Transfer {
  readonly #source: Store
  readonly #target: Store
  readonly #tables: TableRows[]
  readonly #folderFor: FolderFor | undefined
  readonly #destinations = new Map<string, Destination>()

  constructor(source: Store, target: Store, folderFor?: FolderFor) {
    this.#folderFor = folderFor
    this.#source = source
    this.#target = target
    // A source can call any table a session's own, such as that of standing permissions, so the target has the say.
    const accepted = new Set(carriedRows(target).map(({ table }) => table))
    this.#tables = carriedRows(source).filter(({ table }) => accepted.has(table))
  }

  /** Sessions in the target's own form, with the projects and images that they need. */
  *rows(members: readonly string[], onProblem: (description: string) => void): Generator<TableRow> {
    const converting = passage(this.#source, this.#target) === 'v1-to-v2'
    for (const { table, row } of this.#inTargetForm(members, onProblem)) {
      if (table !== internals(this.#target).reader.sessionTable) {
        yield { table, row }
        continue
      }
      const placed = this.#destination(row)
      const project: Row =
        (placed && { ...placed, id: placed.projectId }) ||
        (converting && row.project_id === 'global' && this.#folderProject(row)) ||
        this.#storedProject(row)
      const path = project.id === row.project_id ? row.path : project.path
      const times = { time_created: row.time_created, time_updated: row.time_updated }
      yield {
        table: 'project',
        row: {
          id: project.id,
          worktree: project.worktree,
          vcs: project.vcs,
          name: project.name,
          sandboxes: '[]',
          ...times,
        },
      }
      const place = placed ? { directory: placed.directory, path: placed.path, workspace_id: null } : { path }
      yield { table, row: { ...row, project_id: project.id, ...place } }
    }
  }

  #inTargetForm(members: readonly string[], onProblem: (description: string) => void): Iterable<TableRow> {
    switch (passage(this.#source, this.#target)) {
      case 'copy':
        return this.#copied(members)
      case 'v1-to-v2':
        return this.#converted(members, onProblem)
      case 'none':
        throw new Error(`${this.#target.path} cannot hold the sessions of ${this.#source.path}.`)
    }
  }

  *#copied(members: readonly string[]): Generator<TableRow> {
    for (const { table, where } of this.#tables) {
      const sql = `${WITH_MEMBERS} SELECT * FROM ${quote(table)} WHERE ${where}`
      for (const row of internals(this.#source).db.iterate(sql, JSON.stringify(members))) yield { table, row }
    }
  }

  *#converted(members: readonly string[], onProblem: (description: string) => void): Generator<TableRow> {
    for (const session_id of members) {
      const conversion = new Conversion(this.#source, session_id, onProblem)
      if (internals(this.#source).reader.queue.ids(session_id).length > 0)
        onProblem(`The queued input of ${session_id} was left out, as OpenCode's own migration leaves it.`)
      let seq = -1
      for (const { id, type, created, updated, data } of conversion.messages()) {
        const row = {
          id,
          session_id,
          type,
          seq: ++seq,
          time_created: created,
          time_updated: updated,
          data: JSON.stringify(data),
        }
        yield { table: 'session_message', row }
      }
      yield { table: 'event_sequence', row: { aggregate_id: session_id, seq } }
      yield { table: 'session_v2', row: conversion.sessionRow() }
    }
  }

  #destination({ id, directory, project_id }: Row): Destination | undefined {
    const folder = this.#folderFor?.({ id: text(id), directory: text(directory), projectId: text(project_id) })
    if (folder === undefined) return undefined
    const destination = this.#destinations.get(folder) ?? destinationAt(this.#target, folder)
    this.#destinations.set(folder, destination)
    return destination
  }

  #storedProject({ project_id, path }: Row): Row {
    const stored = internals(this.#source).db.get('SELECT * FROM project WHERE id = ?', text(project_id))
    return stored ?? { id: 'global', worktree: '/', path }
  }

  /** v1 files every folder outside git under one project, where v2 would not list it. */
  #folderProject({ directory }: Row): Row | undefined {
    if (!fs.existsSync(text(directory))) return undefined
    const folder = fs.realpathSync(text(directory))
    const repository = repositoryOf(folder)
    if (repository === undefined) return { id: folderProjectId(folder), worktree: folder, path: '' }
    const known = [...readProjects(this.#target).values()].find(
      ({ versioned, worktree }) => versioned && worktree === repository,
    )
    return known && { id: known.id, worktree: repository, path: relative(repository, folder) }
  }
}

function repositoryOf(folder: string): string | undefined {
  if (fs.existsSync(join(folder, '.git'))) return folder
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder))
}

/** v2 numbers a session's next message from a counter, of which v1 may have left a lower one under the same id. */
export function counterSteps(source: Store, store: Store, members: readonly string[]): Step[] {
  const { db, schema } = internals(store)
  if (!schema.has('event_sequence')) return []
  const counter = 'SELECT seq FROM event_sequence WHERE aggregate_id = ?'
  return members.map((id) => {
    const reached = internals(source).schema.has('event_sequence') ? number(internals(source).db.value(counter, id)) : 0
    // A conversion makes at most two messages of each, and adds one.
    const least = Math.max(reached, 2 * source.reader.messageCount(id))
    const sql = 'UPDATE main.event_sequence SET seq = max(seq, ?), owner_id = NULL WHERE aggregate_id = ?'
    return { bytes: 0, run: () => db.run(sql, least, id) }
  })
}

/** Whether a session could not keep this id in the store, though the store does not show one by it. */
export function isReserved(target: Store, source: Store, id: string): boolean {
  const elsewhere = target.reader.locate(source.reader.lastSaid(id)?.id ?? '')
  if (elsewhere && elsewhere.sessionId !== id) return true
  // A migration that starts or resumes overwrites whatever v2 has under the id of a v1 session.
  return (
    internals(target).migrated &&
    migrationStart(target) === null &&
    generationsOf(target).some((tables) => hasSession(tables, id))
  )
}
