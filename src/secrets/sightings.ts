// What each thread of a scan does: finds the secrets in some rows, or in some files.

import { basename } from 'node:path'
import { asBuffer } from '../opencode/export/stored-json.ts'
import { isPromptHistory } from '../opencode/files.ts'
import { editFile, editStored, type Zone } from '../opencode/redaction/edit-data.ts'
import { holdsText } from '../opencode/redaction/redactor.ts'
import { placeOf, type RowBatch, readTextRows, rowName, sentFrom } from '../opencode/redaction/text-rows.ts'
import type { Store } from '../opencode/store.ts'
import { describeError, isSqliteFault } from '../support/errors.ts'
import { inChunks } from '../support/file-chunks.ts'
import { SHORTEST_TEXT } from '../support/secrets/fingerprints.ts'
import { bareValue } from '../support/secrets/worth.ts'
import { findSecrets, wholeSecret } from '../support/secrets.ts'

export const MODULE = import.meta.url

export const DAMAGE_NOTE = 'Rows that lie on damaged pages were skipped.'

export interface Found {
  value: string
  /** As it is stored, which may be with colour codes inside it. */
  spelling: string
  kind: string
  sure: boolean
}

export interface Sighting extends Found {
  place: string
  /** Empty where it is in none. */
  session: string
  file?: string
  /** From when on the session's model was sent it. */
  sentFrom?: number
}

export interface Sightings {
  sightings: Sighting[]
  /** What could not be read, a sentence each. */
  skipped: string[]
}

type LimitedBatch = RowBatch & { rowLimit: number }

/** `name` is that of the field which holds the text. */
export function secretsIn(text: string, name = ''): Found[] {
  if (text.length < SHORTEST_TEXT) return []
  const inside = findSecrets(text)
  const whole = inside.length === 0 && wholeSecret(text, name)
  return (whole ? [whole] : inside).flatMap(({ start, end, kind, sure }) => {
    const spelling = text.slice(start, end)
    const value = bareValue(spelling, { kind })
    return value.length < SHORTEST_TEXT ? [] : { value, spelling, kind, sure }
  })
}

export function sightSecrets(store: Store, item: LimitedBatch | { files: string[] }, tick: () => void): Sightings {
  if ('files' in item) return sightInFiles(item.files, tick)
  try {
    return sightInRows(store, item, tick)
  } catch (error) {
    if (!isSqliteFault(error, 'corrupt')) throw error
    if (item.rowids.length === 1) return { sightings: [], skipped: [DAMAGE_NOTE] }
    const each = item.rowids.map((rowid) => sightSecrets(store, { ...item, rowids: [rowid] }, tick))
    return { sightings: each.flatMap(({ sightings }) => sightings), skipped: each.flatMap(({ skipped }) => skipped) }
  }
}

function sightInRows(store: Store, batch: LimitedBatch, tick: () => void): Sightings {
  const result: Sightings = { sightings: [], skipped: [] }
  for (const found of readTextRows(store, batch, batch.rowLimit)) {
    tick()
    const { table, row, session } = found
    if (found.isSkipped)
      result.skipped.push(`${rowName(found)} was skipped: it is over the ${batch.rowLimit / 2 ** 20} MB limit.`)
    for (const [column, value] of Object.entries(row)) {
      const text = (words: string, name: string, zone: Zone): string => {
        for (const secret of secretsIn(words, name))
          result.sightings.push({ ...secret, place: placeOf(table, column, zone), session, sentFrom: sentFrom(found) })
        return words
      }
      if (typeof value === 'string' && holdsText(column)) editStored(value, { text })
      else if (value instanceof Uint8Array) editFile(asBuffer(value), { text })
    }
  }
  return result
}

function placeOfFile(file: string): string {
  return isPromptHistory(file) ? 'prompt history' : file.endsWith('.log') ? 'log' : 'output file'
}

function sightInFiles(files: string[], tick: () => void): Sightings {
  const result: Sightings = { sightings: [], skipped: [] }
  for (const file of files) {
    try {
      for (const { bytes } of inChunks(file, { wholeLines: true })) {
        tick()
        for (const secret of secretsIn(bytes.toString()))
          result.sightings.push({ ...secret, place: placeOfFile(file), session: '', file })
      }
    } catch (error) {
      if (!(error instanceof Error && 'syscall' in error)) throw error
      result.skipped.push(`The file ${basename(file)} was skipped: ${describeError(error)}`)
    }
  }
  return result
}
