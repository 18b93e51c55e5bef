// What a store remembers of its backups: the name that it writes under, and its folders.

import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import { storeBirth } from '../../opencode/rows/lines.ts'
import type { Store } from '../../opencode/store.ts'
import { fs } from '../../support/builtins.ts'
import { fields, number, parseJson, text } from '../../support/narrow.ts'
import { BACKUPS } from '../../support/paths.ts'
import { writePrivate } from '../../support/private-files.ts'
import { stateFolder } from '../folder.ts'
import { Catalogue, isHeld, writerPaths } from './catalogue.ts'
import { randomName } from './files.ts'

export interface BackupRecord {
  /** The machine's name when it first wrote, and random digits. Empty before that. */
  name: string
  /** By folder, when a backup to it last ran to its end; 0 if none has. */
  folders: Record<string, number>
  /** The folders of other machines, with what they are here. */
  map: Record<string, string>
  /** By part of a folder that a backup has finished in, the number of redactions that have been cleared from it. */
  redacted: Record<string, number>
}

const recordPath = (storeName: string): string => join(stateFolder(storeName), BACKUPS)
const readIfThere = (path: string): string => (fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : '')

export function readRecord(storeName: string): BackupRecord {
  const { name, folders, map, redacted } = fields(parseJson(readIfThere(recordPath(storeName))))
  const narrowed = <Value>(values: unknown, narrow: (value: unknown) => Value): Record<string, Value> =>
    Object.fromEntries(Object.entries(fields(values)).map(([key, value]) => [key, narrow(value)]))
  return {
    name: text(name),
    folders: narrowed(folders, number),
    map: narrowed(map, text),
    redacted: narrowed(redacted, number),
  }
}

/** Call it with the backup lock held. */
export function updateRecord(storeName: string, update: (record: BackupRecord) => void): void {
  const record = readRecord(storeName)
  const before = JSON.stringify(record)
  if (record.name === '') {
    const host = process.getBuiltinModule('node:os').hostname()
    record.name = `${host.replace(/\W/g, '_').slice(0, 40)}-${randomName().slice(0, 8)}`
  }
  update(record)
  if (JSON.stringify(record) !== before) writePrivate(recordPath(storeName), JSON.stringify(record))
}

/**
 * The name of a store's part of any backup folder. A home folder that was copied to another machine gets another, and
 * so does a new store in the place of a lost one, whose sessions must not count as deleted.
 */
export function writerName(store: Store): string {
  const place = crc32(readIfThere('/etc/machine-id') + storeBirth(store))
  return `${readRecord(store.name).name}${place.toString(16).padStart(8, '0')}`
}

/** Whether a part of a folder was written by a store that this one has replaced, and whose deletes our state still lists. */
export function isPredecessor(store: Store, writer: string): boolean {
  const { name } = readRecord(store.name)
  return name !== '' && writer.startsWith(name) && writer !== writerName(store)
}

export const machineOf = (writer: string): string => writer.replace(/-[^-]*$/, '')

/** The folders that this store has used and that hold one of these sessions, or cannot be looked into just now. */
export function foldersHolding(storeName: string, ids: readonly string[]): string[] {
  const holds = (path: string): boolean => {
    const { versions, hasGap } = new Catalogue(path)
    return hasGap || ids.some((id) => versions.get(id)?.some(isHeld))
  }
  return Object.keys(readRecord(storeName).folders).filter((folder) => {
    try {
      const writers = writerPaths(folder)
      return writers.length === 0 || writers.some(holds)
    } catch {
      return true
    }
  })
}
