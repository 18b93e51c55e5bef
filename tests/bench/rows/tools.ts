import { listSessions } from '../../../src/opencode/sessions/listing.ts'
import { withStore } from '../../../src/opencode/store.ts'
import { runBun } from '../../support/host.ts'
import type { RowGroup } from '../row.ts'
import type { Call } from '../time-tools.ts'

const TIMER = new URL('../time-tools.ts', import.meta.url).pathname

export default {
  stores: ['v2-small', 'v2-large', 'v1-large', 'v2-many'],
  async run(bench) {
    const { typical, largest = typical } = bench.store
    const { caller, message } = await withStore(bench.copy(), (store) => ({
      caller: listSessions(store, { limit: 2 }).sessions.find(({ id }) => id !== typical)!.id,
      message: store.reader.messageIds(typical)[1],
    }))
    const session_ids = [typical]
    const sub_prompt = 'What was decided?'
    const rows: Record<string, Call[]> = {
      list_sessions: [['list_sessions', {}]],
      'list_sessions, with a search': [['list_sessions', { search: 'fix', scope: 'all' }]],
      list_archived: [['list_archived', {}]],
      'archive or unarchive': [
        ['archive', { session_ids }],
        ['unarchive', { session_ids }],
      ],
      read_transcript: [['read_transcript', { session_id: typical }]],
      'read_transcript, largest': [['read_transcript', { session_id: largest, cursor: '-10' }]],
      'read_session, less the model': [['read_session', { session_id: typical, sub_prompt }]],
      'read_session, largest': [['read_session', { session_id: largest, sub_prompt }]],
      inspect: [['inspect', { session_id: typical }]],
      'inspect, largest': [['inspect', { session_id: largest }]],
      'inspect, timeline': [['inspect', { session_id: largest, view: 'timeline' }]],
      get_part: [['get_part', { id: message }]],
      usage: [['usage', {}]],
      health: [['health', {}]],
      '/list_sessions --text': [['/list_sessions', '--text']],
    }

    const { code, stdout, stderr } = await runBun([TIMER, caller, JSON.stringify(Object.values(rows))], {
      env: { ...process.env, OPENCODE_DB: bench.copy() },
    })
    if (code !== 0) throw new Error(stderr)
    const times: number[] = JSON.parse(stdout)
    for (const [index, name] of Object.keys(rows).entries()) {
      bench.report({ work: `Tool ${name}`, ours: { ms: times[index]! } })
    }
  },
} satisfies RowGroup
