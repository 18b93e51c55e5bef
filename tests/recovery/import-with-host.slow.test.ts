import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { undo } from '../../src/changes/undo.ts'
import { importSessions } from '../../src/maintenance/import/import.ts'
import { home } from '../support/home.ts'
import { generations, hostBinary, run, startHost } from '../support/host.ts'
import { FIXTURES, sql } from '../support/stores.ts'

async function talk(host, id, text) {
  host.model.queue(`Re: ${text}`)
  expect(await host.prompt(id, text)).toBe(`Re: ${text}`)
  return JSON.stringify(host.model.requests.at(-1))
}

let exported = 0

async function exportFrom(host, id, ...flags) {
  const { stdout } = await host.cli([...(host.generation === 'v2' ? ['session'] : []), 'export', id, ...flags])
  const path = join(home(), `${exported++}.json`)
  writeFileSync(path, stdout)
  return path
}

async function carry(from, to, id) {
  const { sessions } = await importSessions({ store: to.store, paths: [await exportFrom(from, id)], to: to.directory })
  return sessions.map(({ fate }) => fate)
}

const inTurn = (...texts) => new RegExp(texts.map((text) => `"${text}".*"Re: ${text}"`).join('.*'))

describe.each(generations)('%s', (generation) => {
  test('two that stay open take turns at one session, and each model sees all of it', async () => {
    await using desk = await startHost({ generation })
    await using laptop = await startHost({ generation })
    await laptop.createSession()
    const id = await desk.createSession({ title: 'Shared' })
    await talk(desk, id, 'one')
    expect(await carry(desk, laptop, id)).toEqual(['added'])
    expect((await laptop.list()).map((session) => session.id)).toContain(id)
    expect(await talk(laptop, id, 'two')).toMatch(inTurn('one'))
    expect(await carry(laptop, desk, id)).toEqual(['extended'])
    expect(await talk(desk, id, 'three')).toMatch(inTurn('one', 'two'))
    expect(await carry(desk, laptop, id)).toEqual(['extended'])
    expect(await talk(laptop, id, 'four')).toMatch(inTurn('one', 'two', 'three'))

    expect(await carry(laptop, desk, id)).toEqual(['extended'])
    await undo({ store: desk.store })
    const afterUndo = await talk(desk, id, 'five')
    expect(afterUndo).toMatch(inTurn('one', 'two', 'three'))
    expect(afterUndo).not.toContain('Re: four')
  }, 120_000)

  test('a closed one continues a session that was extended from OpenCode 1', async () => {
    await using source = await startHost({ generation: 'v1' })
    const start = () => startHost({ generation, directory: source.directory, env: { HOME: home() } })
    await using before = await start()
    await before.createSession()
    await before.stop()
    const id = await source.createSession({ title: 'Shared' })
    await talk(source, id, 'one')
    expect(await carry(source, before, id)).toEqual(['added'])
    await talk(source, id, 'two')
    expect(await carry(source, before, id)).toEqual(['extended'])

    await using host = await start()
    expect(await talk(host, id, 'three')).toMatch(inTurn('one', 'two'))
  }, 120_000)

  test('on a new machine, the refusal says what to run, and then old, sanitised and stripped history goes on', async () => {
    await using source = await startHost({ generation })
    const [sanitised, stripped] = [await source.createSession(), await source.createSession()]
    for (const id of [sanitised, stripped]) await talk(source, id, 'one')
    const paths = [await exportFrom(source, sanitised, '--sanitize'), await exportFrom(source, stripped)]
    writeFileSync(paths[1], readFileSync(paths[1], 'utf8').replace(/"(msg|prt)_\w+"/g, '"REDACTED"'))
    paths.push(join(FIXTURES, 'older/1.1.65-storage'))

    const store = join(process.env.XDG_DATA_HOME!, 'opencode/opencode.db')
    const request = { store, paths, to: source.directory }
    await expect(importSessions(request)).rejects.toThrow('run "opencode session list" once')
    const env = { ...source.env, XDG_DATA_HOME: process.env.XDG_DATA_HOME }
    const flags = generation === 'v2' ? ['--standalone'] : []
    await run(hostBinary(generation), ['session', 'list', ...flags], { env, cwd: source.directory })
    const { ids } = await importSessions(request)
    expect(ids).toHaveLength(5)

    await using host = await startHost({ generation, directory: source.directory, env: { HOME: home() } })
    expect((await host.list()).map(({ id }) => id).sort()).toEqual(ids.sort())
    expect(await talk(host, stripped, 'two')).toMatch(inTurn('one'))
    expect(await talk(host, sanitised, 'two')).toContain('[redacted:text:')
    expect(await talk(host, 'ses_d2a67fad1ffeyZbSEtGeU6cH6v', 'two')).toContain('"ok"')
    expect(sql(store, 'PRAGMA foreign_key_check')).toEqual([])
  }, 120_000)
})
