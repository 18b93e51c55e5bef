import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { REPO } from '../support/home.ts'
import { generations, type Host, makeRepository, runBun, startHost } from '../support/host.ts'

const timeout = 90_000

describe.each(generations)('the harness for OpenCode %s', { timeout }, (generation) => {
  let host: Host
  beforeAll(async () => {
    const plugin = join(import.meta.dirname, 'echo-plugin')
    host = await startHost({ generation, plugin, pluginOptions: { prefix: '> ' } })
  }, timeout)
  afterAll(() => host?.stop())

  test('carries a prompt to the model and its reply back', async () => {
    const id = await host.createSession()
    host.model.queue({ text: 'one word at a time', wordDelay: 1 }, (request) => `You said: ${request.last}`)
    expect(await host.prompt(id, 'first')).toBe('one word at a time')
    expect(await host.prompt(id, 'second')).toBe('You said: second')
    const prompts = (await host.messages(id)).filter(({ type }) => type === 'user')
    expect(prompts.map(({ text }) => text)).toEqual(['first', 'second'])
  })

  test('runs the command and the tool of a plugin, with its options', async () => {
    const id = await host.createSession()
    await host.command(id, 'echo', 'a note')
    expect((await host.messages(id)).map(({ text }) => text)).toContain('a note')
    expect(await host.callTool(id, 'say', { text: 'two\nlines' }, 'echo')).toBe('> two\nlines')
  })

  test('holds a turn open', async () => {
    const id = await host.createSession()
    const held = host.model.hold('held')
    const turn = host.prompt(id, 'wait')
    await held.reached
    const running = await host.api('GET', generation === 'v2' ? '/api/session/active' : '/session/status')
    expect(running.data ?? running).toHaveProperty(id)
    held.release()
    expect(await turn).toBe('held')
  })

  test('lists by directory, streams events and runs the CLI', async () => {
    const events = await host.events()
    const here = await host.createSession()
    const directory = makeRepository(join(host.home, 'elsewhere'))
    const there = await host.createSession({ title: 'Elsewhere', directory })
    expect(await host.list(directory)).toMatchObject([{ id: there, title: 'Elsewhere', directory }])
    await expect.poll(() => JSON.stringify(events), { timeout }).toContain(here)
    expect((await host.cli(['session', 'list'])).stdout).toContain(here)
  })
})

test('a service serves a copy of a store, and leaves nothing behind', { timeout }, async () => {
  const host = await startHost({ generation: 'v2', service: true, store: join(REPO, 'tests/fixtures/v2.db') })
  try {
    expect((await host.list('/tmp/demo/alpha')).map(({ title }) => title)).toContain('Plain chat')
    expect(JSON.parse((await host.cli(['api', 'get', '/api/info'])).stdout).pid).toBe(host.pid)
  } finally {
    await host.stop()
  }
  expect(existsSync(`/proc/${host.pid}`)).toBe(false)
  expect(existsSync(host.home)).toBe(false)
})

test('the 2.x binary runs as Bun', { timeout }, async () => {
  const { stdout } = await runBun(['-e', 'console.log(typeof require("bun:sqlite").Database)'])
  expect(stdout).toBe('function\n')
})
