// Keeps the clock for the option autoArchiveAfter. All that touches a store is loaded later, and runs on another thread.

import { fields } from '../support/narrow.ts'

/** Long enough to stay out of the way of the host's start. */
const FIRST_CHECK_MS = 3000
const CHECK_EVERY_MS = 3_600_000

interface ArchivingHost {
  options: unknown
  channel?: string
  log(problem: string): unknown
  /** Tells the host's clients of sessions that were changed behind its back. */
  announce?(ids: string[]): Promise<unknown>
}

export interface AutoArchiving {
  stop(): void
  /** Puts why the last check failed, if it did, after a text for the user. */
  withProblem(text: string): string
}

async function check({ options, channel, announce }: ArchivingHost): Promise<void> {
  const [{ autoArchiveAge }, { Background }, { callerOf }] = await Promise.all([
    import('./options.ts'),
    import('../support/background.ts'),
    import('./work.ts'),
  ])
  const age = autoArchiveAge(options)
  if (age === undefined) return
  // A thread of its own, so that tools go on answering.
  const thread = new Background<typeof import('../changes/auto-archive.ts')>(
    new URL('../changes/auto-archive.ts', import.meta.url),
  )
  const { store } = callerOf({ sessionId: '', channel })
  const result = await thread.run('autoArchive', { store, age, announces: true }).finally(() => thread.stop())
  if (result?.needsReload) await announce?.(result.ids)
}

export function startAutoArchive(host: ArchivingHost): AutoArchiving {
  let [problem, stopped] = ['', false]
  const checkAfter = (delay: number): void => {
    setTimeout(async () => {
      if (stopped) return
      try {
        await check(host)
        problem = ''
      } catch (error) {
        const { describeError } = await import('../support/errors.ts')
        const latest = `Old sessions were not archived. ${describeError(error)}`
        if (latest !== problem) host.log(latest)
        problem = latest
      }
      checkAfter(CHECK_EVERY_MS)
    }, delay).unref()
  }
  if (fields(host.options).autoArchiveAfter !== undefined) checkAfter(FIRST_CHECK_MS)
  return {
    stop() {
      stopped = true
    },
    withProblem: (text) => (problem ? `${text}\n\n${problem}` : text),
  }
}
