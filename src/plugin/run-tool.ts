import { RELOAD_NOTE } from '../changes/workspace/workspace.ts'
import { indexInBackground } from '../search/index/background.ts'
import { describeError, UserError } from '../support/errors.ts'
import { maskSecrets } from '../support/secrets.ts'
import type { Caller, ToolContext } from './call.ts'
import { checkArguments } from './check-arguments.ts'
import type { Arguments, ToolName } from './definitions.ts'
import { authorise, type Release } from './permission.ts'
import { readSession } from './read-session.ts'
import { callerOf, runJob } from './work.ts'

type Handler<Name extends ToolName> = (
  args: Arguments<Name>,
  caller: Caller,
  call: ToolContext,
  release: Release,
) => Promise<string>

function changing(job: 'archive' | 'restore'): Handler<'archive' | 'unarchive'> {
  return async ({ session_ids: ids }, caller, call) => {
    const request = { store: caller.store, ids, current: caller.sessionId, announces: true }
    const result = await runJob(job, request, { signal: call.signal })
    const needsReload = result.needsReload && !(await call.announce(result.ids))
    return [result.summary, ...result.notes, ...(needsReload ? [RELOAD_NOTE] : [])].join('\n')
  }
}

const HANDLERS: { [Name in ToolName]: Handler<Name> } = {
  list_sessions: (args, caller, _, release) => release(runJob('listForAgent', { caller, ...args })),
  list_archived: (args, caller, _, release) => release(runJob('listForAgent', { caller, ...args, archived: 'only' })),
  archive: changing('archive'),
  unarchive: changing('restore'),
  tag: async ({ session_ids: ids, add, remove }, { store }, { signal }) =>
    (await runJob('tag', { store, ids, add, remove }, { signal })).summary,
  read_transcript: (args, caller, _, release) => release(runJob('readTranscript', { caller, ...args })),
  async search(args, caller, { signal }, release) {
    const reading = await runJob('searchForAgent', { caller, ...args }, { signal })
    if (reading.needsIndexing) indexInBackground(caller.store)
    return release(reading)
  },
  blame: (args, caller, { signal }, release) => release(runJob('blameForAgent', { caller, ...args }, { signal })),
  read_session: readSession,
  inspect: (args, caller, { signal }, release) => release(runJob('inspect', { caller, ...args }, { signal })),
  get_part: (args, caller, _, release) => release(runJob('getPart', { caller, ...args })),
  usage: (args, caller, { signal }, release) => release(runJob('usageForAgent', { caller, ...args }, { signal })),
  health: (args, caller) => runJob('healthForAgent', { caller, ...args }),
}

export async function runTool<Name extends ToolName>(name: Name, input: unknown, call: ToolContext): Promise<string> {
  try {
    const args = checkArguments(name, input)
    const caller = callerOf(call)
    const release = await authorise(name, args, caller, call)
    return maskSecrets(await HANDLERS[name](args, caller, call, release))
  } catch (error) {
    // The host recognises its own errors, such as a permission that the user refused.
    throw error instanceof UserError ? new Error(maskSecrets(describeError(error))) : error
  }
}
