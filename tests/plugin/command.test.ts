import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { sessionReport } from '../../src/plugin/session-report.ts'
import { generateStore } from '../bench/generate.ts'
import { cli } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, startHost } from '../support/host.ts'
import { sql } from '../support/stores.ts'
import { startDisplay } from '../support/window-display.ts'

const logFolder = () => join(process.env.XDG_DATA_HOME!, 'opencode/session-log')

describe.each(generations)('/list_sessions in OpenCode %s', (generation) => {
  const replyIn = async (host, id) => {
    const { text, raw } = (await host.messages(id)).findLast(({ type }) => type !== 'assistant')
    return raw.payload?.description ?? text
  }

  test('--text reports working then archived sessions, each id under its title', async () => {
    await using host = await startHost({ generation, plugin: true, env: { HOME: home() } })
    const archived = await host.createSession({ title: 'Put away' })
    const older = await host.createSession({ title: 'Older' })
    const me = await host.createSession({ title: 'Newer' })
    expect(cli('archive', archived).status).toBe(0)

    await host.command(me, 'list_sessions', '--text')
    const order = [
      '## Working \\(2\\)',
      `- Newer \\(current\\)\n  ${me}`,
      `- Older\n  ${older}`,
      '## Archived',
      `- Put away\n  ${archived}`,
    ]
    expect(await replyIn(host, me)).toMatch(new RegExp(order.join('.*'), 's'))
    expect(readFileSync(join(logFolder(), 'latest.md'), 'utf8')).toContain(older)
    expect(host.model.requests).toHaveLength(generation === 'v2' ? 0 : 1)
  })

  test('over SSH it says so and lists the sessions', async () => {
    await using host = await startHost({
      generation,
      plugin: true,
      env: { SSH_CONNECTION: '127.0.0.1 50000 127.0.0.1 22' },
    })
    const me = await host.createSession()
    await host.command(me, 'list_sessions')
    expect(await replyIn(host, me)).toMatch(new RegExp(`SSH.*${me}`, 's'))
  })

  test('opens one window, however often it is called, for a line of context', async () => {
    await using display = await startDisplay()
    await using host = await startHost({ generation, plugin: true, env: { ...display.env, HOME: home() } })
    for (const title of ['First', 'Second']) {
      const id = await host.createSession({ title })
      await host.command(id, 'list_sessions')
      expect((await replyIn(host, id)).split('\n')[0]).toBe('Opened the session window.')
      if (generation === 'v2') expect(await replyIn(host, id)).not.toContain('\n')
      await expect.poll(() => display.windows()).toEqual(['OpenCode Sessions'])
    }
    expect(host.model.requests).toHaveLength(generation === 'v2' ? 0 : 2)
  })
})

test('a long report is cut in the session and whole in the log, which keeps the last 20', async () => {
  const store = join(home(), 'many.db')
  await generateStore(
    store,
    'v2',
    { sessions: 120, subagentShare: 0, projects: 2, messages: 2, toolOutputBytes: 10 },
    1,
  )
  const ids = sql(store, 'SELECT id FROM session_v2').map(({ id }) => id)

  let report = ''
  for (let run = 0; run < 22; run++) report = await sessionReport({ store, sessionId: ids[0] })
  expect(report).toMatch(/Cut here: \d+ more are in the log/)
  expect(report.match(/ses_/g)!.length).toBeLessThanOrEqual(45)

  const whole = readFileSync(/The whole list: ~(.*)/.exec(report)![1]!.replace(/^/, home()), 'utf8')
  expect(ids.filter((id) => !whole.includes(id))).toEqual([])
  expect(readdirSync(logFolder())).toHaveLength(21)
  expect(readFileSync(join(logFolder(), 'latest.md'), 'utf8').match(/^# OpenCode sessions/gm)).toHaveLength(20)
  expect(statSync(join(logFolder(), 'latest.md')).mode & 0o777).toBe(0o600)
})
