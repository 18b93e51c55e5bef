import assert from 'node:assert/strict'
import { home } from '../support/home.ts'
import type { Host } from '../support/host.ts'
import { type Holds, watchWriteLock } from './lock-watch.ts'

const WORDS = 'The quick brown fox jumps over the lazy dog. '.repeat(4).trim()

/** What the model answers to the prompts of `whileStreaming`. */
export const STREAMED_REPLY = { text: WORDS, wordDelay: 3 }

/** OpenCode gives up on the lock after 5 s. */
const LONGEST_HOLD_MS = 250
const TURNS_PER_SESSION = 20

/**
 * Has the host stream one reply after another during `work`, and gives the figures. It fails if a reply came to harm,
 * or if one of `ours` held the write lock for too long or was never seen to.
 */
export async function whileStreaming(host: Host, ours: (keyof Holds)[], work: () => Promise<unknown>): Promise<string> {
  const stopWatching = watchWriteLock(host.store, host.pid)
  let working = true
  let turns = 0

  async function stream() {
    for (let id = ''; working; turns++) {
      if (turns % TURNS_PER_SESSION === 0) id = await host.createSession({ title: 'Streaming' })
      await host.prompt(id, 'Stream.')
      const replies = (await host.messages(id)).filter(({ type }) => type === 'assistant').map(({ text }) => text)
      assert.deepEqual(replies, Array((turns % TURNS_PER_SESSION) + 1).fill(WORDS))
    }
  }

  await Promise.all([
    stream(),
    work().finally(() => {
      working = false
    }),
  ])
  const holds = await stopWatching()
  assert.equal(host.output().match(/^.*(database is locked|SQLITE_|level=ERROR|^ERROR).*$/m)?.[0], undefined)
  const longest = `longest write lock ${[...ours, 'host'].map((whose) => `${holds[whose]} ms by the ${whose}`).join(', ')}`
  for (const whose of ours) assert.ok(holds[whose] > 0 && holds[whose] < LONGEST_HOLD_MS, longest)
  return `${turns} replies streamed whole, no host error; ${longest}`
}

/** With a password, so that the API can be out of reach on either generation. */
export const hostEnvironment = () => ({ HOME: home(), OPENCODE_SERVER_PASSWORD: 'test-password' })

/** An environment from which the host's API cannot be reached, so that every change is SQL. */
export const withoutHostAccess = (host: Host) => ({
  ...host.env,
  XDG_STATE_HOME: `${host.home}/no-service`,
  OPENCODE_SERVER_PASSWORD: undefined,
})
