import { describeError } from '../support/errors.ts'
import { maskSecrets } from '../support/secrets.ts'
import { oneLine } from '../support/text.ts'
import type { HostCall } from './call.ts'
import { runSetup, type Tell } from './setup.ts'
import { openWindow } from './window.ts'
import { callerOf, runJob } from './work.ts'

/** `/list_sessions`. It answers every failure in words, since a throw would show the user only a server error. */
export async function runCommand(typed: string, call: HostCall, tell?: Tell): Promise<string> {
  return maskSecrets(await answer(typed.trim(), call, tell).catch(describeError))
}

async function answer(typed: string, call: HostCall, tell?: Tell): Promise<string> {
  if (typed === 'setup') return runSetup(tell)
  if (typed !== '' && typed !== '--text') {
    return `/list_sessions does not know "${oneLine(typed, 60)}"; type it alone, with --text or with setup.`
  }
  const caller = callerOf(call)
  if (typed === '--text') return runJob('sessionReport', caller)

  const obstacle = await openWindow(caller)
  if (obstacle === undefined) return 'Opened the session window.'
  return `${obstacle}\n\n${await runJob('sessionReport', caller)}`
}
