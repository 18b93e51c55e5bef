import { RELOAD_NOTE } from '../changes/result.ts'
import { describeError, UserError } from '../support/errors.ts'
import { maskSecrets } from '../support/secrets.ts'
import type { Caller, ToolCall } from './call.ts'
import { checkArguments } from './check-arguments.ts'
import type { Arguments, ToolName } from './definitions.ts'
import { readSession } from './read-session.ts'
import { callerOf, indexInBackground, permitted, runJob } from './work.ts'

type Handler<Name extends ToolName> = (args: Arguments<Name>, caller: Caller, call: ToolCall) => Promise<string>

function changing(job: 'archive' | 'restore'): Handler<'archive' | 'unarchive'> {
  return async ({ session_ids: ids }, caller, call) => {
    await permitted(call, runJob('reach', { caller, ids }))
    const result = await runJob(job, { store: caller.store, ids, current: caller.sessionId }, { signal: call.signal })
    const announced = result.notes.includes(RELOAD_NOTE) && (await call.announce(result.ids))
    const notes = result.notes.filter((note) => !announced || note !== RELOAD_NOTE)
    return [result.summary, ...notes].join('\n')
  }
}

const HANDLERS: { [Name in ToolName]: Handler<Name> } = {
  list_sessions: (args, caller, call) => permitted(call, runJob('listForAgent', { caller, ...args })),
  list_archived: (args, caller, call) => permitted(call, runJob('listForAgent', { caller, ...args, archived: 'only' })),
  archive: changing('archive'),
  unarchive: changing('restore'),
  read_transcript: (args, caller, call) => permitted(call, runJob('readTranscript', { caller, ...args })),
  async search(args, caller, call) {
    const reading = await runJob('searchForAgent', { caller, ...args }, { signal: call.signal })
    if (reading.needsIndexing) indexInBackground(caller.store)
    return permitted(call, reading)
  },
  read_session: readSession,
  inspect: (args, caller, call) => permitted(call, runJob('inspect', { caller, ...args }, { signal: call.signal })),
  get_part: (args, caller, call) => permitted(call, runJob('getPart', { caller, ...args })),
  usage: (args, caller, call) => permitted(call, runJob('usageForAgent', { caller, ...args }, { signal: call.signal })),
  health: (_, caller) => runJob('healthForAgent', caller),
}

export async function runTool<Name extends ToolName>(name: Name, input: unknown, call: ToolCall): Promise<string> {
  try {
    return maskSecrets(await HANDLERS[name](checkArguments(name, input), callerOf(call), call))
  } catch (error) {
    // The host recognises its own errors, such as a permission that the user refused.
    throw error instanceof UserError ? new Error(maskSecrets(describeError(error))) : error
  }
}
