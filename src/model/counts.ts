import { resolve } from 'node:path'
import type { Message, ToolCall } from './message.ts'
import { touchedFiles } from './tool-calls.ts'

export const MEASURES = [
  'message',
  'part',
  'finish',
  'toolCall',
  'toolFailure',
  'toolTimed',
  'toolMilliseconds',
] as const
export type Measure = (typeof MEASURES)[number]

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

/** Counts how a message ended, and the tools that it called. */
export function countTools(counts: Counts, message: Message): void {
  if (message.finish && message.role !== 'idle') add(counts.finish, message.finish)
  for (const call of callsOf(message)) countCall(counts, call)
}

/** A shell command that the user typed is no call of a tool. */
function callsOf({ role, parts }: Message): ToolCall[] {
  return role === 'shell' ? [] : parts.filter((part) => part.type === 'tool')
}

/** What one message read and changed. A tool's paths start in `directory`, and a step's at `root`, the checkout's top. */
export function filesOf(message: Message, { directory, root }: Record<'directory' | 'root', string>): FileUse[] {
  const reads = new Map<string, number>()
  const changed = new Set(message.changedFiles.map((path) => resolve(root, path)))
  for (const call of callsOf(message)) {
    if (call.status !== 'completed') continue
    for (const { path, action } of touchedFiles(call)) {
      if (action === 'changed') changed.add(resolve(directory, path))
      else add(reads, resolve(directory, path))
    }
  }
  const paths = new Set([...reads.keys(), ...changed])
  return Array.from(paths, (path) => ({ path, reads: reads.get(path) ?? 0, changes: Number(changed.has(path)) }))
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

export function breakdown(counts: Counts, files: FileUse[]): Breakdown {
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
    files: files.toSorted((a, b) => b.reads + b.changes - a.reads - a.changes || (a.path < b.path ? -1 : 1)),
  }
}

/** Why the message, or parts of it, could not be counted. */
export function problemsOf({ role, error, parts }: Message): string[] {
  const problems = role === 'unreadable' && error ? [error] : []
  for (const part of parts) if (part.type === 'unreadable') problems.push(part.problem)
  return problems
}
