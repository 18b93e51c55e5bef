import { RELOAD_NOTE } from '../changes/result.ts'
import { describeError, UserError } from '../support/errors.ts'
import { maskSecrets } from '../support/secrets.ts'
import type { Caller, ToolCall } from './call.ts'
import { checkArguments } from './check-arguments.ts'
import type { Arguments, ToolName } from './definitions.ts'
import type { Reading } from './tools/reply.ts'
import { callerOf, runJob } from './work.ts'

type Handler<Name extends ToolName> = (args: Arguments<Name>, caller: Caller, call: ToolCall) => Promise<string>

/** Nothing that was read in another project reaches the model until the host allows it. */
async function permitted(call: ToolCall, reading: Promise<Reading>): Promise<string> {
  const { text, foreignFolders } = await reading
  if (foreignFolders.length > 0) await call.permit(foreignFolders)
  return text
}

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
}

export async function runTool<Name extends ToolName>(name: Name, input: unknown, call: ToolCall): Promise<string> {
  try {
    return maskSecrets(await HANDLERS[name](checkArguments(name, input), callerOf(call), call))
  } catch (error) {
    // The host recognises its own errors, such as a permission that the user refused.
    throw error instanceof UserError ? new Error(maskSecrets(describeError(error))) : error
  }
}
