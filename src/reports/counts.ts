import { resolve } from 'node:path'
import type { Message, ToolCall } from '../model/message.ts'
import { touchedFiles } from '../model/tool-calls.ts'
import type { Place } from '../opencode/sessions/activity.ts'

export const MEASURES = [
  'message',
  'part',
  'finish',
  'toolCall',
  'toolFailure',
  'toolTimed',
  'toolMilliseconds',
  'fileTouch',
  'fileChange',
  // Of a whole store only: sessions by kind, and the rest by top-level session, with its sub-agents.
  'session',
  'familyBytes',
  'familyMessages',
  'familyCost',
] as const
export type Measure = (typeof MEASURES)[number]

/** Whole numbers by name, so that one session's can be added to a total and taken out again exactly. */
export type Counts = Record<Measure, Map<string, number>>

export function noCounts(): Counts {
  return Object.fromEntries(MEASURES.map((measure) => [measure, new Map()])) as Counts
}

export function add(counter: Map<string, number>, name: string, amount = 1): void {
  counter.set(name, (counter.get(name) ?? 0) + amount)
}

/** Counts what a message is. */
export function countKinds(counts: Counts, message: Message): void {
  add(counts.message, message.kind)
  for (const part of message.parts) add(counts.part, 'kind' in part ? part.kind : part.type)
}

/** Counts what a message did. */
export function countWork(counts: Counts, message: Message, { directory, root }: Place): void {
  if (message.finish && message.role !== 'idle') add(counts.finish, message.finish)

  const changed = new Set(message.changedFiles.map((path) => resolve(root, path)))
  for (const part of message.parts) {
    if (part.type !== 'tool' || message.role === 'shell') continue
    countCall(counts, part)
    if (part.status !== 'completed') continue
    for (const { path, action } of touchedFiles(part)) {
      if (action === 'changed') changed.add(resolve(directory, path))
      else add(counts.fileTouch, resolve(directory, path))
    }
  }
  for (const path of changed) {
    add(counts.fileTouch, path)
    add(counts.fileChange, path)
  }
}

function countCall(counts: Counts, { name, status, started, ended }: ToolCall): void {
  add(counts.toolCall, name)
  if (status === 'error') add(counts.toolFailure, name)
  if (started === null || ended === null || ended < started) return
  add(counts.toolTimed, name)
  add(counts.toolMilliseconds, name, Math.round(ended - started))
}

export interface NamedCount {
  name: string
  count: number
}

export function commonestFirst(counter: Map<string, number>): NamedCount[] {
  const named = Array.from(counter, ([name, count]) => ({ name, count }))
  return named.sort((a, b) => b.count - a.count || (a.name < b.name ? -1 : 1))
}

export interface ToolUse {
  name: string
  calls: number
  failures: number
  totalMs: number
  /** Null where no call has finished. */
  averageMs: number | null
}

export interface FileUse {
  path: string
  reads: number
  /** The steps that changed it. */
  changes: number
}

/** Counts as reports give them, the commonest first. */
export interface Breakdown {
  messageKinds: NamedCount[]
  partKinds: NamedCount[]
  finishReasons: NamedCount[]
  tools: ToolUse[]
  files: FileUse[]
}

export function breakdown(counts: Counts): Breakdown {
  return {
    messageKinds: commonestFirst(counts.message),
    partKinds: commonestFirst(counts.part),
    finishReasons: commonestFirst(counts.finish),
    tools: commonestFirst(counts.toolCall).map(({ name, count }) => {
      const totalMs = counts.toolMilliseconds.get(name) ?? 0
      const timed = counts.toolTimed.get(name)
      const failures = counts.toolFailure.get(name) ?? 0
      return { name, calls: count, failures, totalMs, averageMs: timed ? totalMs / timed : null }
    }),
    files: commonestFirst(counts.fileTouch).map(({ name, count }) => {
      const changes = counts.fileChange.get(name) ?? 0
      return { path: name, reads: count - changes, changes }
    }),
  }
}

/** Why the message, or parts of it, could not be counted. */
export function problemsOf({ role, error, parts }: Message): string[] {
  const problems = role === 'unreadable' && error ? [error] : []
  for (const part of parts) if (part.type === 'unreadable') problems.push(part.problem)
  return problems
}
