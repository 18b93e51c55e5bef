// Every way of reading a store, run in this process so that a property test can afford many stores.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { vi } from 'vitest'
import { main } from '../../src/cli/main.ts'
import { runTool } from '../../src/plugin/run-tool.ts'
import { sessionReport } from '../../src/plugin/session-report.ts'
import { GROUPINGS } from '../../src/reports/usage/usage.ts'
import { fs } from '../../src/support/builtins.ts'

// Each command that saves files listens for signals until its process ends.
process.setMaxListeners(0)

export interface Output {
  what: string
  text: string
  failed: boolean
}

/** Runs the CLI. `stdout` is also part of `text`. */
export async function cliHere(...args: string[]): Promise<Output & { stdout: string }> {
  const written = { 1: '', 2: '' }
  const real = fs.writeSync
  const spy = vi.spyOn(fs, 'writeSync').mockImplementation((descriptor, bytes, ...rest) => {
    if (!(descriptor in written)) return real(descriptor, bytes, ...rest)
    written[descriptor] += Buffer.from(bytes).toString()
    return bytes.length
  })
  await main(args).finally(() => spy.mockRestore())
  const failed = Boolean(process.exitCode)
  process.exitCode = undefined
  return { what: args.join(' '), stdout: written[1], text: written[1] + written[2], failed }
}

export function readingCommands(id: string, query: string, out: string): string[][] {
  return [
    ...['updated', 'created', 'name', 'size', 'cost'].map((key) => ['--sort', key, '--subagents']),
    ['--missing'],
    [id, '--all'],
    ['blame', '/tmp/demo/alpha/NOTES.md'],
    ['stats', id],
    ['stats'],
    ...GROUPINGS.map((by) => ['usage', '--by', by]),
    ['index'],
    ['-s', query],
    ['-s', query, '--regex', '--tool-output'],
    ['disk'],
    ['reclaim', '--events', '--dry-run'],
    ['clean', '--older-than', '1h', '--delete', '--dry-run'],
    ['clean', '--empty', '--archive', '--dry-run'],
    ['clean', '--trivial', '--delete', '--dry-run'],
    ['clean', '--subagents', '--older-than', '1h', '--dry-run'],
    ['rename', '--untitled', '--dry-run'],
    ['move'],
    ['stores'],
    ['stranded'],
    ['recover', '--all', '--dry-run'],
    ['trash'],
    ['transcript', id, '--reasoning', '--out', out],
    ['export', '--all', '--out', out],
    ['export', id, '--format', 'v2', '--out', join(out, 'v2')],
  ]
}

/** The CLI's output for each command, as text and as JSON, which must parse. */
export async function cliOutputs(store: string, commands: string[][]): Promise<Output[]> {
  const outputs: Output[] = []
  for (const args of commands) {
    outputs.push(await cliHere(...args, '--db', store))
    const json = await cliHere(...args, '--db', store, '--json')
    if (!json.failed) JSON.parse(json.stdout)
    outputs.push(json)
  }
  return outputs
}

export async function toolReply(name, input, sessionId): Promise<Output> {
  const call = {
    sessionId,
    options: {},
    generate: async ({ prompt }) => prompt,
    permit: async () => {},
    announce: async () => false,
  }
  const what = `${name} ${JSON.stringify(input)}`
  return runTool(name, input, call).then(
    (text) => ({ what, text, failed: false }),
    (error) => ({ what, text: String(error), failed: true }),
  )
}

/** What the reading tools and `/list_sessions --text` say about the store in `OPENCODE_DB`. */
export async function toolOutputs(caller: string, id: string, messageIds: string[], query: string): Promise<Output[]> {
  const calls = [
    ['list_sessions', { scope: 'all', archived: 'all' }],
    ['list_archived', { scope: 'all' }],
    ['read_transcript', { session_id: id }],
    ['read_session', { session_id: id, sub_prompt: 'What happened?' }],
    ['search', { query, scope: 'all' }],
    ['search', { query, session_id: id, tool_output: true }],
    ['inspect', { session_id: id }],
    ['inspect', { session_id: id, view: 'timeline' }],
    ...messageIds.map((message) => ['get_part', { id: message }]),
    ...messageIds.map((around) => ['read_transcript', { around }]),
    ['blame', { path: '/tmp/demo/alpha/NOTES.md', scope: 'all' }],
    ...GROUPINGS.map((by) => ['usage', { by, scope: 'all' }]),
    ['health', {}],
  ]
  const report = await sessionReport({ store: process.env.OPENCODE_DB!, sessionId: caller })
  const outputs = [{ what: '--text', text: report, failed: false }]
  for (const [name, input] of calls) outputs.push(await toolReply(name, input, caller))
  return outputs
}

export function filesUnder(folder: string): string[] {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true })
  return entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name))
}

export function parseExports(folder: string): unknown[] {
  const exports = filesUnder(folder).filter((file) => file.endsWith('.json'))
  return exports.map((file) => JSON.parse(readFileSync(file, 'utf8')))
}

/** A line for each output that failed or matches `forbidden`, so that one run shows them all. */
export function faults(outputs: Output[], forbidden: RegExp): string[] {
  return outputs.flatMap(({ what, text, failed }) => {
    const line = failed ? text.slice(-300) : text.split('\n').find((line) => forbidden.test(line))
    return line === undefined ? [] : [`${what}: ${JSON.stringify(line.slice(0, 300))}`]
  })
}
