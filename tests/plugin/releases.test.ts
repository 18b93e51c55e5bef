import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { openCodeProblem } from '../../src/opencode/releases.ts'
import { CLI } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { hostBinary, run, startHost } from '../support/host.ts'
import { copyFixture } from '../support/stores.ts'

const NEEDS = 'needs OpenCode 1.15.0 or later'

test('OpenCode 1.14.48 goes on answering prompts, and the command says which release is needed', async () => {
  await using host = await startHost({ generation: 'v1', release: '1.14.48', plugin: true })
  const id = await host.createSession()
  expect(await host.prompt(id, 'Hello')).toBe('ok')
  await host.command(id, 'list_sessions')
  expect((await host.messages(id)).at(-2)!.text).toContain(`${NEEDS}, and this is 1.14.48`)
})

test('OpenCode 1.3.2 goes on answering prompts, and reports which release is needed', async () => {
  await using host = await startHost({ generation: 'v1', release: '1.3.2', plugin: true })
  expect(await host.prompt(await host.createSession(), 'Hello')).toBe('ok')
  expect(host.output()).toContain(NEEDS)
})

test('the tools work in OpenCode 1.15.3', async () => {
  await using host = await startHost({ generation: 'v1', release: '1.15.3', plugin: true })
  const id = await host.createSession()
  expect(await host.callTool(id, 'list_sessions')).toContain(id)
})

test('releases are compared by number, within their generation', () => {
  expect(['1.2.27', '1.14.48', '2.0.9', '2.1.1'].filter((version) => !openCodeProblem(version))).toEqual([])
  expect(['1.15.0', '1.100.0', '2.1.2', '2.10.0', 'local', '0.0.0-dev-1', ''].filter(openCodeProblem)).toEqual([])
})

test.each([
  [hostBinary('v1', '1.14.48'), { ok: false, fix: expect.stringContaining(NEEDS) }],
  [hostBinary('v2'), { ok: true, detail: expect.stringMatching(/^2\.2\.5 /) }],
])('doctor checks the release of the opencode on PATH (%#)', async (binary, check) => {
  mkdirSync(join(home(), 'bin'))
  symlinkSync(binary, join(home(), 'bin/opencode'))
  const { stdout } = await run('env', [`PATH=${join(home(), 'bin')}`, process.execPath, CLI, 'doctor', '--json'])
  expect(JSON.parse(stdout).checks).toContainEqual(expect.objectContaining({ name: 'OpenCode', ...check }))
})

test('too old a SQLite gets one sentence, from doctor too', async () => {
  const preload = join(home(), 'old-sqlite.cjs')
  writeFileSync(
    preload,
    `const { prototype } = require('node:sqlite').DatabaseSync
    const { prepare } = prototype
    prototype.prepare = function (sql) { return prepare.call(this, sql.replace('sqlite_version()', "'3.39.5'")) }`,
  )
  const store = copyFixture('v2')
  const old = (...args) => run(process.execPath, ['--require', preload, CLI, ...args, '--db', store])
  const sentence = 'needs SQLite 3.43.0 or later, and this program runs on 3.39.5'
  expect(await old('list')).toMatchObject({ code: 1, stderr: expect.stringContaining(sentence) })
  expect((await old('doctor')).stdout).toMatch(new RegExp(`✗ SQLite: 3.39.5\n.*${sentence}`))
})
