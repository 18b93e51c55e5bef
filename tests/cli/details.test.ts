import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { hostWriter } from '../search/writing.ts'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, KINDS } from '../support/stores.ts'

test.each(KINDS)('on a %s store a fork costs only its own messages, wherever its cost is shown', (kind) => {
  const fork = idOf(copyFixture(kind), 'Plain chat (fork')
  const byCost = cliJson('--sort', 'cost')
  expect(byCost.find(({ id }) => id === fork).cost).toBeCloseTo(0.00426, 6)
  expect(byCost.map(({ label }) => label).filter((label) => label.startsWith('Plain chat'))[0]).toBe('Plain chat')
  expect(cli('transcript', fork, '--out', '-').stdout).toMatch(/Cost\W+\$0\.0043/)
})

test('a password is masked before the line that holds it is cut', () => {
  using host = hostWriter(copyFixture('v2'))
  const session = host.session('ses_a', 'Database')
  host.say(session, {
    text: '',
    command: `echo ${'x'.repeat(75)} && psql postgres://admin:Sup3rS3cretPassw0rd@db.example/app`,
  })
  expect(cli(session, '--raw').stdout).toMatch(/admin:Sup3r\w*…/)
  expect(cli(session).stdout).not.toContain('Sup3r')
})

test('images embedded in text and in tool input become files too', () => {
  using host = hostWriter(copyFixture('v2'))
  const bytes = [1, 2].map((fill) => Buffer.alloc(300, fill))
  const [text, command] = bytes.map((image) => `see data:image/png;base64,${image.toString('base64')} here`)
  host.say(host.session('ses_a', 'Pictures'), { text: text!, command })
  cliJson('transcript', 'ses_a', '--out', home())

  expect(readFileSync(join(home(), 'Pictures.md'), 'utf8')).not.toContain('base64')
  const folder = join(home(), 'Pictures-images')
  expect(
    readdirSync(folder)
      .map((name) => readFileSync(join(folder, name)))
      .sort(Buffer.compare),
  ).toEqual(bytes)
})

test('an export says that an unfinished reply will not be imported', () => {
  const id = idOf(copyFixture('running'), 'Still running')
  expect(cli('export', id).stderr).toContain('1 unfinished message, which OpenCode will not import')
})
