import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { CLI } from '../support/cli.ts'
import { sessionsSaying } from '../support/history.ts'
import { home } from '../support/home.ts'
import { generations, makeRepository, run, startHost } from '../support/host.ts'
import { sql } from '../support/stores.ts'
import { conversations, rsync } from './machines.ts'

function startMachine(generation, name) {
  const HOME = join(home(), name)
  mkdirSync(HOME)
  return startHost({ generation, service: true, env: { HOME }, directory: makeRepository(join(HOME, 'code/app')) })
}

async function syncOn(host) {
  const { code, stderr } = await run(process.execPath, [CLI, 'sync', join(host.home, 'sessions')], { env: host.env })
  expect(code, stderr).toBe(0)
  expect(stderr).not.toContain('older than its last backup')
}

async function carry(from, to) {
  await syncOn(from)
  rsync(join(from.home, 'sessions'), join(to.home, 'sessions'))
  await syncOn(to)
}

test.each(generations)('two OpenCodes (%s) take turns at one session', { timeout: 240_000 }, async (generation) => {
  await using desktop = await startMachine(generation, 'desktop')
  await using laptop = await startMachine(generation, 'laptop')
  const id = await desktop.createSession({ title: 'Shared' })
  const said: string[] = []
  for (let turn = 0; turn < 6; turn++) {
    const [here, there] = turn % 2 ? [laptop, desktop] : [desktop, laptop]
    here.model.queueFirst({ text: `answer ${turn}` })
    await here.prompt(id, `question ${turn}`)
    said.push(`question ${turn}`)
    const seen = here.model.requests.at(-1)!.messages.flatMap(({ text }) => text.match(/(question|answer) \d/g) ?? [])
    expect(seen).toEqual(said)
    said.push(`answer ${turn}`)
    await carry(here, there)
  }
  for (const host of [desktop, laptop]) {
    expect((await host.list()).map((session) => session.id)).toEqual([id])
    expect(conversations(host.store)[0].said).toHaveLength(6)
  }

  await laptop.api('PATCH', `${generation === 'v2' ? '/api' : ''}/session/${id}`, { title: 'Renamed in OpenCode' })
  await carry(laptop, desktop)
  expect(await desktop.list()).toMatchObject([{ title: 'Renamed in OpenCode' }])

  await desktop.prompt(id, 'the desktop goes on')
  await laptop.prompt(id, 'the laptop goes on')
  await carry(laptop, desktop)
  const copy = conversations(desktop.store).find((session) => session.id !== id)!
  await desktop.prompt(copy.id, 'in the copy')
  await carry(desktop, laptop)
  await laptop.prompt(id, 'back on the laptop')
  expect(JSON.stringify(laptop.model.requests.at(-1)!.messages)).toMatch(/answer 5.*the laptop goes on.*in the copy/)
  expect(conversations(laptop.store)).toHaveLength(2)
})

test.each(generations)(
  'a turn that OpenCode (%s) takes back makes two, once',
  { timeout: 240_000 },
  async (generation) => {
    await using desktop = await startMachine(generation, 'desktop')
    await using laptop = await startMachine(generation, 'laptop')
    const id = await desktop.createSession({ title: 'Shared' })
    for (const text of ['first', 'regretted']) await desktop.prompt(id, text)
    await carry(desktop, laptop)

    const [revert, table, column] =
      generation === 'v2'
        ? [`/api/session/${id}/revert/stage`, 'session_message', 'id']
        : [`/session/${id}/revert`, 'part', 'message_id']
    const [{ messageID }] = sql(
      laptop.store,
      `SELECT ${column} AS messageID FROM ${table} WHERE instr(data, 'regretted')`,
    )
    await laptop.api('POST', revert, { messageID })
    await carry(laptop, desktop)
    await laptop.prompt(id, 'instead')
    for (const _ of [1, 2]) {
      await carry(laptop, desktop)
      await carry(desktop, laptop)
    }
    for (const { store } of [desktop, laptop]) {
      const said = conversations(store).map((session) => session.said.join())
      expect(said.sort()).toEqual(['first,instead', 'first,regretted'])
    }
    expect(sessionsSaying(laptop.store, 'instead')).toEqual([id])
  },
)
