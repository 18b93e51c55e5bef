import { locateStore, storeWrittenBy } from '../opencode/locate.ts'
import { Background } from '../support/background.ts'
import type { Caller, HostCall } from './call.ts'

const IDLE_MS = 120_000

const background = new Background<typeof import('./jobs.ts')>(new URL('./jobs.ts', import.meta.url))
let idleTimer: NodeJS.Timeout | undefined

/** All database work goes through here, off the host's thread. The worker's memory is given back once it is idle. */
export const runJob: typeof background.run = (name, input, options) =>
  background.run(name, input, options).finally(() => {
    clearTimeout(idleTimer)
    idleTimer = setTimeout(() => background.idle && background.stop(), IDLE_MS).unref()
  })

let ownStore: string | undefined

export function callerOf({ sessionId, channel }: HostCall): Caller {
  // OpenCode 1 does not tell its channel, but the file that this process writes to does.
  ownStore ??= storeWrittenBy(process.pid)
  return { sessionId, store: ownStore ?? locateStore(undefined, channel) }
}
