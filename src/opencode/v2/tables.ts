import type { Tables } from '../adapter.ts'
import { ROW_COLUMNS, SESSION_COLUMNS } from '../catalogue.ts'
import { dataField } from '../messages/parse.ts'
import { newestMessage, newestPrompt } from '../sessions/last-use.ts'

/** Requests to compact or to move wait in the same tables, but say nothing. */
const HAS_TEXT = `type IN ('user', 'synthetic')`

export const tables: Tables = {
  sessions: 'session_v2',
  messages: 'session_message',
  parts: 'session_part',
  required: ['session_message'],
  columns: {
    session_v2: `${SESSION_COLUMNS} fork_session_id fork_boundary time_busy time_idle time_viewed idle_outcome time_suspended resume_attempts`,
    session_message: `id type seq ${ROW_COLUMNS}`,
    session_part: `message_id ordinal type call_id ${ROW_COLUMNS}`,
    blob: 'hash mime bytes width height data time_created',
    blob_ref: 'session_id message_id hash seq',
    event_sequence: 'aggregate_id seq owner_id',
  },
  queues: [
    { table: 'session_pending', type: 'type', data: 'data', order: 'admitted_seq', waiting: HAS_TEXT },
    { table: 'session_inbox', type: 'type', data: 'payload', order: 'enqueued_seq', waiting: HAS_TEXT },
  ],
  contentInMessages: true,
  replies: { where: `type = 'assistant'`, newestFirst: 'seq DESC' },
  formerProjects: `SELECT DISTINCT ${dataField('m', '$.previous.projectID')} FROM session_v2 s
    CROSS JOIN session_message m ON m.session_id = s.id AND m.type = 'location-switched'`,
  countsWrites: (schema) => schema.has('event_sequence'),
  inputTimes: (schema) => [
    // The host adds these two kinds of message when it moves a session, which does not count as using it.
    newestMessage('session_message', `AND +type NOT IN ('idle', 'location-switched')`),
    ...(schema.has('session_inbox') ? [newestPrompt('session_inbox', `type = 'user'`)] : []),
  ],
  typedCommands: {
    kind: 'shell',
    from: `session_v2 s CROSS JOIN session_message m ON m.session_id = s.id AND m.type = 'shell'
      WHERE +m.time_created > ? AND ${dataField('m', 'status')} = 'running'`,
  },
}
