import { spawn } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { statuses as windowStatuses } from '../../popup/jobs/statuses.ts'
import { choices } from '../../src/tui/jobs.ts'
import { CLI, cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, makeRepository, startHost } from '../support/host.ts'
import { ASKS_FOR_SHELL, questionCall, shellCall, startTurn, untilAsked } from '../support/waiting.ts'

const KEY = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`
const statuses = () => cliJson('status').sessions
const statusOf = (id) => statuses().find((session) => session.id === id)

/** Gives the latest thing that `status --watch` has printed. */
function watch(...args) {
  const child = spawn(process.execPath, [CLI, 'status', '--watch', ...args], { stdio: ['ignore', 'pipe', 'inherit'] })
  onTestFinished(() => void child.kill())
  const printed = []
  createInterface(child.stdout).on('line', (line) => printed.push(JSON.parse(line)))
  return printed
}

describe.each(generations)('the status of sessions in OpenCode %s', (generation) => {
  const v2 = generation === 'v2'
  const start = (options = {}) =>
    startHost({ generation, service: true, env: { HOME: home() }, config: ASKS_FOR_SHELL[generation], ...options })
  const openFolders = async (host) =>
    v2
      ? (await host.api('GET', '/api/debug/location')).map(({ directory }) => directory)
      : [...host.output().matchAll(/"creating instance" directory=(\S+)/g)].map(([, directory]) => directory)

  test('follows a turn through a permission, a question and a failure', async () => {
    await using host = await start()
    const id = await host.createSession({ title: 'Ship <b>it</b> & go' })
    const printed = watch('--json')
    const now = () => printed.at(-1)?.sessions
    await expect.poll(now).toEqual([])

    host.model.queue(shellCall(host, `echo ${KEY}`), questionCall('Which database?'))
    const held = host.model.hold()
    const turn = startTurn(host, id)
    const allow = await untilAsked(host, 'permission')
    await expect.poll(now).toMatchObject([{ id, status: 'waiting', waitsFor: 'permission', subagentId: null }])
    expect(statusOf(id).detail).toMatch(/^(shell|bash): echo /)
    expect(JSON.stringify(printed) + cli('status').stdout).not.toContain(KEY)
    const bar = JSON.parse(cli('status', '--waybar').stdout)
    expect(bar).toMatchObject({ text: '1 waiting', class: 'waiting' })
    expect(bar.tooltip).toContain('Ship &#60;b&#62;it&#60;/b&#62; &#38; go')

    await allow()
    const answer = await untilAsked(host, 'answer')
    await expect.poll(now).toMatchObject([{ status: 'waiting', waitsFor: 'answer', detail: 'Which database?' }])
    await answer()
    await expect.poll(now).toMatchObject([{ status: 'running' }])
    held.release()
    await turn
    await expect.poll(now).toMatchObject(v2 ? [{ status: 'unread' }] : [])
    expect(JSON.stringify(printed)).not.toContain('failed')

    host.model.queue({ error: { status: 400, message: 'Out of credit' } })
    await startTurn(host, id)
    await expect.poll(now).toMatchObject([{ status: 'failed', detail: 'Out of credit' }])
    if (v2) {
      const { idle } = (await host.api('GET', `/api/session/${id}`)).data.time
      await host.api('POST', `/api/session/${id}/view`, { idle })
    } else await host.prompt(id, 'Again.')
    await expect.poll(now).toEqual([])
  })

  test("a sub-agent's wait is its parent's, in any folder", async () => {
    await using host = await start()
    const directory = join(makeRepository(join(home(), 'other'), 'other'), 'lib')
    mkdirSync(directory, { recursive: true })
    const id = await host.createSession({ directory })
    const task = { description: 'Look', prompt: 'Look.', [v2 ? 'agent' : 'subagent_type']: 'general' }
    host.model.queue({ toolCalls: [{ name: v2 ? 'subagent' : 'task', input: task }] }, shellCall(host, 'echo hi'))
    void startTurn(host, id, directory)
    await untilAsked(host, 'permission', directory)
    await expect.poll(statuses).toMatchObject([{ id, status: 'waiting', subagentId: expect.stringMatching(/^ses_/) }])
  })

  test('lists put a waiting session first, and tell a model of it masked and within its project', async () => {
    await using host = await start({ plugin: true })
    const id = await host.createSession({ title: 'Blocked' })
    host.model.queue(shellCall(host, `echo ${KEY}`))
    void startTurn(host, id)
    await untilAsked(host, 'permission')
    const directory = makeRepository(join(home(), 'other'), 'other')
    const foreign = await host.createSession({ directory })
    host.model.queue(shellCall(host, 'echo elsewhere'))
    void startTurn(host, foreign, directory)
    await untilAsked(host, 'permission', directory)
    const caller = await host.createSession()
    cliJson('pin', caller)

    const listed = await host.callTool(caller, 'list_sessions')
    expect(listed.split('\n')[1]).toMatch(/"Blocked".* · waiting for permission "(shell|bash): echo /)
    expect(listed).not.toMatch(new RegExp(`${KEY}|elsewhere|${foreign}`))
    await expect.poll(() => cliJson('-n', '2').map(({ status }) => status)).toEqual(['waiting', 'waiting'])
    expect(cliJson('--sort', 'updated')[0].id).toBe(caller)
    expect((await choices(host.store))[1]).toMatchObject({
      value: id,
      footer: expect.stringMatching(/^waiting/),
      details: [expect.stringContaining('waiting for permission')],
    })
  })

  test('tells of several hosts and of one that crashed, and opens no folder', async () => {
    await using first = await start()
    const directory = makeRepository(join(home(), 'other'), 'other')
    process.env.OPENCODE_SERVER_PASSWORD = first.env.OPENCODE_SERVER_PASSWORD ?? ''
    await using second = await start({
      service: false,
      directory,
      env: { HOME: home(), XDG_CONFIG_HOME: join(home(), 'second') },
    })
    const [calm, doomed] = [await first.createSession(), await second.createSession()]
    const held = first.model.hold()
    void startTurn(first, calm)
    await held.reached
    second.model.queue(shellCall(second, 'echo hi'))
    void startTurn(second, doomed)
    await untilAsked(second, 'permission')
    const expected = [
      { id: doomed, status: 'waiting' },
      { id: calm, status: 'running' },
    ]
    expect(statuses()).toMatchObject(expected)

    await second.stop('SIGKILL')
    expect(statusOf(calm).status).toBe('running')
    // Asking v1 whether the turn is its own would make it open that folder.
    expect(cliJson('status').unconfirmed).toEqual(v2 ? [] : [doomed])
    expect(statusOf(doomed).status).toBe(v2 ? 'failed' : 'running')
    expect(await openFolders(first)).toEqual([first.directory])
    held.release()
  })

  test('a hung host is given up on, and a watch outlives its host', async () => {
    await using host = await start({ service: false, env: { HOME: home(), OPENCODE_SERVER_PASSWORD: 'secret' } })
    process.env.OPENCODE_SERVER_PASSWORD = 'secret'
    const id = await host.createSession()
    const printed = watch('--waybar')
    const text = () => printed.at(-1)?.text
    host.model.queue(shellCall(host, 'echo hi'))
    void startTurn(host, id)
    await expect.poll(text).toBe('1 waiting')

    await sleep(1000)
    process.kill(host.pid, 'SIGSTOP')
    expect(cliJson('status')).toMatchObject({ sessions: [{ id, status: 'running' }], unconfirmed: [id] })
    await host.stop('SIGKILL')
    await expect.poll(text).toBe('1 failed')

    await using again = await start({
      service: false,
      env: { HOME: home(), OPENCODE_SERVER_PASSWORD: 'secret' },
      directory: host.directory,
    })
    again.model.queue(shellCall(again, 'echo hi'))
    void startTurn(again, await again.createSession())
    await expect.poll(text).toBe('1 waiting · 1 failed')
  })

  test('the lists allow a hung host half a second in all', async () => {
    await using host = await start()
    const id = await host.createSession()
    host.model.queue(shellCall(host, 'echo hi'))
    void startTurn(host, id)
    await untilAsked(host, 'permission')
    await expect.poll(() => statusOf(id)?.status).toBe('waiting')
    process.kill(host.pid, 'SIGSTOP')
    // The time-outs that are set are added up, since the clock would tell more of the machine than of the list.
    const expectBrief = (timeouts) => {
      expect(timeouts).not.toEqual([])
      expect(timeouts.reduce((sum, timeout) => sum + timeout)).toBeLessThanOrEqual(500)
    }

    for (const list of [() => choices(host.store), () => windowStatuses({ db: host.store })]) {
      using timeout = vi.spyOn(AbortSignal, 'timeout')
      await list()
      expectBrief(timeout.mock.calls.flat())
    }

    const spy = `const { timeout } = AbortSignal; AbortSignal.timeout = (ms) => (console.error('timeout', ms), timeout(ms))`
    process.env.NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(spy)}`
    const { stdout, stderr } = cli()
    delete process.env.NODE_OPTIONS
    expect(stdout).toContain('[running]')
    expectBrief([...stderr.matchAll(/^timeout (\d+)$/gm)].map(([, timeout]) => Number(timeout)))
    await host.stop('SIGKILL')
  })

  test('a question shows even where the host cannot be asked', async () => {
    await using host = await start({ service: false, env: { HOME: home(), OPENCODE_SERVER_PASSWORD: 'unknown to us' } })
    const id = await host.createSession()
    const printed = watch('--json')
    host.model.queue(questionCall('Which database?'))
    void startTurn(host, id)
    await expect.poll(() => printed.at(-1)?.sessions).toMatchObject([{ status: 'waiting', detail: 'Which database?' }])
    await host.stop('SIGKILL')
    await expect.poll(() => printed.at(-1)?.sessions).toMatchObject([{ status: 'failed' }])
  })
})
