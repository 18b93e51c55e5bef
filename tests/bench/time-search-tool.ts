// Run under Bun with a session's id and queries: prints how long the search tool takes for each, worker and all.
import { runTool } from '../../src/plugin/run-tool.ts'
import { Database } from '../../src/sqlite/database.ts'
import { median } from './measure.ts'
import { COUNT_A_WRITE } from './queries.ts'

const [sessionId, ...queries] = process.argv.slice(2)
const call = { sessionId, permit: async () => {} }
const host = new Database(process.env.OPENCODE_DB!, 'write')
const results: number[] = []
for (const query of queries) {
  const times: number[] = []
  for (let run = 0; run < 3; run++) {
    host.run(COUNT_A_WRITE, sessionId!)
    const start = performance.now()
    await runTool('search', { query, scope: run === 0 ? 'project' : 'all' }, call)
    times.push(performance.now() - start)
  }
  results.push(median(times))
}
console.log(JSON.stringify(results))
