import { describeError } from '../support/errors.ts'
import { maskSecrets } from '../support/secrets.ts'
import { oneLine } from '../support/text.ts'
import type { HostCall } from './call.ts'
import { runSetup, type Tell } from './setup.ts'
import { openWindow } from './window.ts'
import { callerOf, runJob } from './work.ts'

export interface CommandReply {
  /** A sentence or a few, which the model may read too. */
  note: string
  /** For the user alone, as it names the sessions of every project. */
  list?: string
}

const LISTED = 'The user was shown a list of sessions. The session_archive tools list those that you may see.'

/** `/list_sessions`. It answers every failure in words, since a throw would show the user only a server error. */
export async function runCommand(typed: string, call: HostCall, tell?: Tell): Promise<CommandReply> {
  const { note, list } = await answer(typed.trim(), call, tell).catch(
    (error): CommandReply => ({ note: describeError(error) }),
  )
  return { note: maskSecrets(note), list: list && maskSecrets(list) }
}

async function answer(typed: string, call: HostCall, tell?: Tell): Promise<CommandReply> {
  if (typed === 'setup') return { note: await runSetup(tell) }
  if (typed !== '' && typed !== '--text') {
    return { note: `/list_sessions does not know "${oneLine(typed, 60)}"; type it alone, with --text or with setup.` }
  }
  const caller = callerOf(call)
  if (typed === '--text') return { note: LISTED, list: await runJob('sessionReport', caller) }

  const obstacle = await openWindow(caller)
  if (obstacle === undefined) return { note: 'Opened the session window.' }
  return { note: `${obstacle} ${LISTED}`, list: `${obstacle}\n\n${await runJob('sessionReport', caller)}` }
}
