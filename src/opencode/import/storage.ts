// The folder of JSON files in which releases before 1.2 kept all history.
import { basename, join } from 'node:path'
import { fs } from '../../support/builtins.ts'
import { type Fields, fields, isFields, list, number, optionalNumber, parseJson, text } from '../../support/narrow.ts'
import { hostDataDir, isFolder } from '../../support/paths.ts'
import { fileSize, listFolder } from '../../support/private-files.ts'
import type { TableRow } from '../rows/transfer.ts'
import { ownRows, rowData } from '../v1/importer.ts'
import { isUsableId } from './ids.ts'

export const storageFolder = (): string => join(hostDataDir(), 'storage')

/** Later releases keep only diffs in it. */
export function holdsJsonHistory(folder: string): boolean {
  return isFolder(folder) && isFolder(join(folder, 'session')) && isFolder(join(folder, 'message'))
}

export interface StoredSession {
  id: string
  parentId: string | null
  updated: number
  info: Fields
}

const jsonFiles = (...folder: string[]): string[] =>
  listFolder(join(...folder))
    .filter((file) => file.endsWith('.json') && !basename(file).startsWith('.'))
    .sort()
const idOf = (file: string): string => basename(file, '.json')
const readJson = (file: string): unknown => (fs.existsSync(file) ? parseJson(fs.readFileSync(file, 'utf8')) : undefined)
const writtenAt = (file: string): number => Math.round(fs.statSync(file).mtimeMs)

/** Reads no message. A session whose own file is broken keeps its messages, and has no title. */
export function storedSessions(folder: string): StoredSession[] {
  const files = listFolder(join(folder, 'session')).flatMap((project) => jsonFiles(project))
  const sessions = files
    .filter((file) => isUsableId('ses', idOf(file)))
    .map((file) => {
      const read = fields(readJson(file))
      const info: Fields = { ...read, time: { created: writtenAt(file), ...fields(read.time) } }
      const { created, updated = created } = fields(info.time)
      return { id: idOf(file), parentId: text(info.parentID) || null, updated: number(updated), info }
    })
  // A session that changed project has a file under each, of which the later counts.
  return [...new Map(sessions.sort((a, b) => a.updated - b.updated).map((one) => [one.id, one])).values()]
}

export function historyBytes(folder: string): number {
  const files = ['session', 'message', 'part']
    .values()
    .flatMap((kind) => listFolder(join(folder, kind)))
    .flatMap((one) => jsonFiles(one))
  return files.reduce((sum, file) => sum + fileSize(file), 0)
}

/** The sessions that are in one tree with any of `ids`. */
export function treesOf(sessions: StoredSession[], ids: readonly string[]): StoredSession[] {
  const neighbours = Map.groupBy(
    sessions.flatMap(({ id, parentId }): [string, string][] =>
      parentId
        ? [
            [id, parentId],
            [parentId, id],
          ]
        : [],
    ),
    ([from]) => from,
  )
  const reached = new Set(ids)
  for (const id of reached) for (const [, next] of neighbours.get(id) ?? []) reached.add(next)
  return sessions.filter(({ id }) => reached.has(id))
}

/** As v1's rows. A file of broken JSON becomes a row of the same text, which readers mark in place. */
export function* storedRows(folder: string, sessions: readonly StoredSession[]): Generator<TableRow> {
  for (const { id: session_id, info, updated } of sessions) {
    const spends: Fields[] = []
    let time_created = number(fields(info.time).created)
    for (const file of jsonFiles(folder, 'message', session_id)) {
      const { parsed, data } = readRow(file)
      const time = fields(parsed.time)
      time_created = optionalNumber(time.created) ?? time_created
      const common = { session_id, time_created, time_updated: optionalNumber(time.completed) ?? time_created }
      spends.push({ cost: parsed.cost, tokens: parsed.tokens })
      yield { table: 'message', row: { id: idOf(file), ...common, data } }
      for (const part of jsonFiles(folder, 'part', idOf(file)))
        yield { table: 'part', row: { id: idOf(part), message_id: idOf(file), ...common, data: readRow(part).data } }
    }
    for (const [position, todo] of list(readJson(join(folder, 'todo', `${session_id}.json`))).entries()) {
      const { content, status, priority } = fields(todo)
      const values = { content: text(content), status: text(status), priority: text(priority) }
      yield { table: 'todo', row: { session_id, position, ...values, time_created: updated, time_updated: updated } }
    }
    yield* ownRows(session_id, info, spends)
    const project = fields(readJson(join(folder, 'project', `${basename(text(info.projectID))}.json`)))
    const { id, worktree, vcs, name } = project
    if (typeof worktree === 'string') yield { table: 'project', row: { id, worktree, vcs, name } }
  }
}

function readRow(file: string): { parsed: Fields; data: string } {
  const content = fs.readFileSync(file, 'utf8')
  const parsed = parseJson(content)
  return isFields(parsed) ? { parsed, data: rowData(parsed) } : { parsed: {}, data: content }
}
