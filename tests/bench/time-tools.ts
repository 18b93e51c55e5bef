// Run under Bun with a session's id and a JSON list of rows, each a list of calls to make in turns.
// Prints each row's median time, worker and all.
import { runCommand } from '../../src/plugin/command.ts'
import type { ToolName } from '../../src/plugin/definitions.ts'
import { runTool } from '../../src/plugin/run-tool.ts'
import { median } from './measure.ts'

export type Call = [tool: ToolName, input: object] | ['/list_sessions', typed: string]

const RUNS = 6
const [sessionId, rows] = process.argv.slice(2) as [string, string]
const hostCall = {
  sessionId,
  options: {},
  permit: async () => {},
  announce: async () => false,
  generate: async () => 'An answer.',
}

async function perform(call: Call) {
  if (call[0] !== '/list_sessions') return runTool(call[0], call[1], hostCall)
  // The command answers a failure in words.
  const { note, list } = await runCommand(call[1], hostCall)
  if (!list?.includes('The whole list')) throw new Error(note)
}

const results: number[] = []
for (const calls of JSON.parse(rows) as Call[][]) {
  const times: number[] = []
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now()
    await perform(calls[run % calls.length]!)
    times.push(performance.now() - start)
  }
  results.push(median(times.slice(1)))
}
console.log(JSON.stringify(results))
