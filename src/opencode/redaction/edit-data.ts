// Changes the words in OpenCode's JSON, of either generation, and leaves it valid for OpenCode and for providers.

import { isUtf8 } from 'node:buffer'
import { basename } from 'node:path'
import type { Part } from '../../model/message.ts'
import { type Fields, fields, isFields, optionalText, text } from '../../support/narrow.ts'
import { REDACTED } from '../../support/secrets/fingerprints.ts'
import { fieldName } from '../../support/secrets.ts'
import { inlineBytes } from '../messages/conversation.ts'

/** A tool's `input` and `metadata` have no fixed shape, so that their keys and all their values are text. */
export type Zone = 'message' | 'input' | 'output' | 'metadata' | 'attachment'

export interface Edit {
  /** Gives the value itself to leave it. `name` is that of its field. */
  text(value: string, name: string, zone: Zone): string
  /** Whether a file that is not text goes. */
  dropsFile?(bytes: Buffer): boolean
  /** Whether the call or attachment with this name, one of `namesOf`, goes. */
  drops?(name: string): boolean
}

/** Fields and columns that tie rows together, or say what they are. */
const STRUCTURE =
  /(?:^id|_id|I[Dd])$|^(?:type|kind|role|status|finish|rawFinish|reason|outcome|idle_outcome|delivery|priority|mime|agent|mode|tool|variant|version|slug|hash|snapshot|start|end|directory|path|subpath|cwd|root)$/
/** What a provider wants back as it gave it. */
const SEALED = /signature$|encrypted|^redactedData$/i
/** All that is left of reasoning which has changed: its signature would be refused, and its encrypted form holds the text. */
const PLAIN_REASONING = ['id', 'sessionID', 'messageID', 'type', 'text', 'time']

export const isStructure = (name: string): boolean => STRUCTURE.test(name)

/** A grey square, with the mark in a comment. Providers refuse an image that is not one. */
export const BLANK_IMAGE = {
  mime: 'image/png',
  side: 32,
  bytes: Buffer.from(
    'iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAAEnRFWHRDb21tZW50AFtyZWRhY3RlZF3UPOKgAAAAJklEQVR42u3NMQ0AAAwDoEqv9KrYsQQMkB6LQCAQCAQCgUAg+BIMLd4AWwUPN68AAAAASUVORK5CYII=',
    'base64',
  ),
}

const mediaName = (bytes: Uint8Array): string =>
  `media:${process.getBuiltinModule('node:crypto').hash('sha256', bytes)}`
/** Some providers number their calls from 0 in every session. */
const callName = (id: string, started: unknown): string => `call:${id}:${started ?? null}`
export const outputFileName = (path: string): string => `file:${basename(path)}`

/** What a call or an attachment is known by, in forks, in the event log and after a migration too. */
export function namesOf(part: Part): string[] {
  const fileName = ({ uri }: { uri: string }): string[] => {
    const bytes = inlineBytes(uri)
    return bytes ? [mediaName(bytes)] : uri.startsWith('media:') ? [uri] : []
  }
  if (part.type === 'file') return fileName(part)
  if (part.type !== 'tool') return []
  const own = part.started === null ? [] : [callName(part.callId, part.started)]
  return [`part:${part.id}`, ...own, ...part.attachments.flatMap(fileName)]
}

function isDroppedCall(item: Fields, { drops }: Edit): boolean {
  if (!drops || (item.type !== 'tool' && item.shellID === undefined) || !isFields(item.state ?? item.time)) return false
  const time = fields(fields(item.state).time ?? item.time)
  const call = callName(text(item.callID ?? item.shellID ?? item.id), time.start ?? time.ran ?? time.created)
  return drops(call) || drops(`part:${item.id}`)
}

const DROP_ALL: Edit = {
  text: (value, _, zone) => (value === '' && zone !== 'output' ? value : REDACTED),
  dropsFile: () => true,
  drops: (name) => name.startsWith('media:'),
}

/** A file's bytes: the same ones, those of its edited text, or those of the blank image. */
export function editFile(bytes: Buffer, edit: Edit): Buffer {
  if (bytes.equals(BLANK_IMAGE.bytes)) return bytes
  const isDropped = edit.drops?.(mediaName(bytes))
  if (!isUtf8(bytes)) return isDropped || edit.dropsFile?.(bytes) ? BLANK_IMAGE.bytes : bytes
  const before = bytes.toString()
  const after = isDropped ? REDACTED : edit.text(before, '', 'attachment')
  return after === before ? bytes : Buffer.from(after)
}

/** The members of an attachment that hold its content, as they should be. Undefined for any other object. */
function editContent(file: Fields, edit: Edit): Fields | undefined {
  const key = optionalText(file.mime) && ['data', 'url', 'uri'].find((name) => typeof file[name] === 'string')
  if (!key) return undefined
  const stored = text(file[key])
  const isBlob = stored.startsWith('media:')
  const bytes = key === 'data' ? Buffer.from(stored, 'base64') : inlineBytes(stored)
  if (!bytes && !isBlob) return undefined
  const edited = bytes ? editFile(bytes, edit) : edit.drops?.(stored) ? BLANK_IMAGE.bytes : undefined
  if (!edited || edited === bytes) return { [key]: stored }

  const mime = edited === BLANK_IMAGE.bytes ? BLANK_IMAGE.mime : file.mime
  const base64 = edited.toString('base64')
  // A prompt's file has a source, and carries its bytes in a member of their own.
  if (key === 'data' || (isBlob && 'source' in file)) return { mime, data: base64, uri: undefined }
  return { mime, [key]: `data:${mime};base64,${base64}` }
}

function zoneUnder(zone: Zone, key: string): Zone {
  if (zone === 'message') return key === 'state' || key === 'output' ? 'output' : zone
  if (zone !== 'output') return zone
  return key === 'input' ? 'input' : key === 'metadata' || key === 'structured' ? 'metadata' : zone
}

function editFields(item: Fields, outer: Edit, name: string, zone: Zone): Fields {
  const isFree = zone === 'input' || zone === 'metadata'
  const edit = !isFree && isDroppedCall(item, outer) ? DROP_ALL : outer
  const content = zone === 'input' ? undefined : editContent(item, edit)
  const isFixed = (key: string, value: unknown): boolean => {
    if (content && key in content) return true
    if (isFree) return zone === 'metadata' && /^sessionI[Dd]$/.test(key)
    if (key === 'model' || (key === 'name' && item.type === 'tool')) return true
    return typeof value === 'string' && (isStructure(key) || SEALED.test(key))
  }

  let isChanged = Object.entries(content ?? {}).some(([key, value]) => value !== item[key])
  const entries = Object.entries(item).map(([key, value]): [string, unknown] => {
    if (isFixed(key, value)) return [key, value]
    // What a provider attached to a call, such as the signature of the thought behind it, stays with it.
    const inner = edit === DROP_ALL && zone === 'message' && !/^(?:state|command|output)$/.test(key) ? outer : edit
    const newKey = isFree && edit !== DROP_ALL ? edit.text(key, '', zone) : key
    const newValue = editValue(value, inner, fieldName(item, key, name), zoneUnder(zone, key))
    isChanged ||= newKey !== key || newValue !== value
    return [newKey, newValue]
  })
  if (!isChanged) return item
  const isReasoning = !isFree && item.type === 'reasoning'
  return { ...Object.fromEntries(entries.filter(([key]) => !isReasoning || PLAIN_REASONING.includes(key))), ...content }
}

function editValue(value: unknown, edit: Edit, name: string, zone: Zone): unknown {
  if (typeof value === 'string') return edit.text(value, name, zone)
  if (typeof value === 'number' && zone === 'input' && edit !== DROP_ALL) {
    const edited = edit.text(String(value), name, zone)
    return edited === String(value) ? value : edited
  }
  if (!Array.isArray(value)) return isFields(value) ? editFields(value, edit, name, zone) : value
  const items = value.map((item) => editValue(item, edit, name, zone))
  return items.some((item, index) => item !== value[index]) ? items : value
}

/** A stored value, which is JSON or plain text. Gives the same string where nothing changes. */
export function editStored(stored: string, edit: Edit): string {
  try {
    if (!/^\s*[[{"]/.test(stored)) return edit.text(stored, '', 'message')
    const data: unknown = JSON.parse(stored)
    const edited = editValue(data, edit, '', 'message')
    return edited === data ? stored : JSON.stringify(edited)
  } catch (error) {
    // It is broken, or nested too deeply to walk.
    if (error instanceof SyntaxError || error instanceof RangeError) return edit.text(stored, '', 'message')
    throw error
  }
}
