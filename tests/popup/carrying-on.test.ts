import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, startHost } from '../support/host.ts'
import { copyFixture, idOf, sessionRow, sql } from '../support/stores.ts'
import { ASKS_FOR_SHELL, shellCall, startTurn, untilAsked } from '../support/waiting.ts'
import { listedIds, open, openRow, writeInHome } from './setup.ts'

describe.each(generations)('beside OpenCode %s', (generation) => {
  const start = () =>
    startHost({ generation, service: true, env: { HOME: home() }, config: ASKS_FOR_SHELL[generation] })

  test('a session comes first while it waits for permission, and says for what', async () => {
    await using host = await start()
    const id = await host.createSession({ title: 'Release' })
    const pinned = await host.createSession({ title: 'Pinned one' })
    cliJson('pin', pinned)
    const window = await open(host.store)
    await expect.poll(() => listedIds(window)).toEqual([pinned, id])

    host.model.queue(shellCall(host, 'echo "<b>&"'))
    const held = host.model.hold()
    const turn = startTurn(host, id)
    const allow = await untilAsked(host, 'permission')
    await window.find(/^Needs you/)
    await window.find('Waiting')
    await window.find(/^Waiting for permission \((shell|bash): echo "<b>&"\)$/)
    await expect.poll(() => listedIds(window)).toEqual([id, pinned])

    await allow()
    await window.find('Running')
    await window.gone(/^Needs you/)
    held.release()
    await turn
    await window.gone('Running')
    if (generation === 'v2') await window.find('Unread')
  })

  test('Fork opens a copy that OpenCode continues, and can be undone', async () => {
    await using host = await start()
    const id = await host.createSession({ title: 'Release' })
    await host.prompt(id, 'Remember the word pelican.')
    const log = join(home(), 'opened')
    writeInHome('bin/opencode', `#!/bin/sh\necho "$PWD $*" >> '${log}'\n`, 0o755)
    writeInHome('bin/my-terminal', '#!/bin/sh\nshift\nexec "$@"\n', 0o755)
    const opened = () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : [])
    const window = await open(host.store, {
      env: { TERMINAL: 'my-terminal', PATH: `${home()}/bin:${process.env.PATH}` },
    })
    await window.find('1 working')
    await openRow(window, id)

    await window.choose('More', 'Fork')
    await window.find(/^Forked "Release"/)
    const undone = idOf(host.store, 'Release (fork #1)')
    await expect.poll(opened).toEqual([`${host.directory} --session=${undone}`])
    await window.click('Undo')
    await expect.poll(() => sessionRow(host.store, undone)).toBeUndefined()

    await window.find(/^Undid the fork/)
    await window.choose('More', 'Fork')
    await expect.poll(opened).toHaveLength(2)
    await host.prompt(opened()[1].split('=').at(-1), 'Which word?')
    expect(host.model.requests.at(-1).text).toContain('pelican')
  })
})

test('Activity adds up a span of time, and each of its parts leads to its sessions', async () => {
  const db = copyFixture('v2')
  const [chat, tools] = [idOf(db, 'Plain chat'), idOf(db, 'Fix the greeting')]
  sql(db, `UPDATE session_message SET data = json_replace(data, '$.cost', 0) WHERE session_id = ?`, chat)
  const catalogue = { mock: { models: { demo: { cost: { input: 1000, output: 0 } } } } }
  writeInHome('.cache/opencode/models.json', JSON.stringify(catalogue))
  const window = await open(db, { env: { TZ: 'UTC' } })
  await window.click('Activity')
  const typeDay = async (box, day) => {
    await window.click(box)
    await window.press('ctrl+a')
    await window.type(day)
  }

  await typeDay('From', '2020-01-01')
  await typeDay('To', '2020-01-02')
  await window.press('Return')
  await window.find('No activity')
  await typeDay('To', 'someday')
  await window.press('Return')
  await window.find(/^Cannot read "someday" as a time/)
  await typeDay('From', '2026-12-30')
  await typeDay('To', '2027-01-02')
  await window.press('Return')
  await window.find('Spent: $0.0944')
  await window.find('Estimate: ~$2.00')

  await window.click('2027-01-01: ~$2.00, 11 sessions')
  await window.find('From Activity: 2027-01-01')
  await window.find('10 working')
  await window.press('Escape')
  await window.click(/^Open alpha/)
  await window.find(/^From Activity: alpha/)
  await expect.poll(() => listedIds(window)).toContain(chat)
  await window.press('Escape')
  await window.click('Open Fix the greeting typo')
  await expect.poll(async () => [...new Set(await listedIds(window))]).toEqual([tools])
  await window.click('Show all')
  await window.gone(/^From Activity/)
})

test('where neither cost nor tokens were recorded, the chart of Activity counts sessions, and Database draws none', async () => {
  const db = copyFixture('v2')
  sql(db, `UPDATE session_message SET data = json_remove(data, '$.cost', '$.tokens')`)
  const window = await open(db, { env: { TZ: 'UTC' } })
  await window.click('Activity')
  await window.click('From')
  await window.press('ctrl+a')
  await window.type('2027-01-01\t2027-01-02')
  await window.press('Return')
  await window.find(/^Highest day: \d+ sessions$/)
  await window.press('ctrl+d')
  await window.find('Cost by day: none')
})

test('Activity is of every project, and the footer does not say otherwise', async () => {
  const window = await open(copyFixture('v2'))
  await window.find(/^\d+ working$/)
  await window.press('ctrl+shift+p')
  await window.find('Command')
  await window.type('project alpha')
  await window.press('Return')
  await window.find(/^Only .*alpha$/)
  await window.press('alt+4')
  await window.find('This week')
  await window.gone(/^Only .*alpha$/)
})
