import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { addV1Message } from '../recovery/helpers.ts'
import { hostWriter } from '../search/writing.ts'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, startHost } from '../support/host.ts'
import { copyFixture } from '../support/stores.ts'
import { filler } from './cases.ts'

const CODE = 'console.log("token: " + token + " done")'

test.each(generations)(
  'in OpenCode %s no secret of a tool input reaches the model, and code does',
  async (generation) => {
    await using host = await startHost({ generation, plugin: true, env: { HOME: home() } })
    const past = await host.createSession({ title: 'Past' })
    // The shell only reads these as a document; nothing in it is run.
    const command = `: <<'END'\nmysql -pLEAKone\ncurl -u "admin:LEAKtwo"\n${CODE}\nEND`
    host.model.queue(
      { toolCalls: [{ name: generation === 'v1' ? 'bash' : 'shell', input: { command, description: 'Notes' } }] },
      'Done',
    )
    await host.prompt(past, 'Take notes')
    const me = await host.createSession({ title: 'Caller' })
    const earlier = host.model.requests.length

    const timeline = await host.callTool(me, 'inspect', { session_id: past, view: 'timeline' })
    const id = /^> (\S+) .*mysql/m.exec(timeline)?.[1]
    const whole = [
      await host.callTool(me, 'read_transcript', { session_id: past }),
      await host.callTool(me, 'get_part', { id }),
    ]
    const found = await host.callTool(me, 'search', { query: 'mysql' })
    await host.callTool(me, 'read_session', { session_id: past, sub_prompt: 'What ran?' })

    expect(JSON.stringify(host.model.requests.slice(earlier))).not.toContain('LEAK')
    for (const reply of [timeline, found, ...whole]) expect(reply).toContain(' -p[masked]')
    for (const reply of whole) expect(reply).toContain(JSON.stringify(CODE).slice(1, -1))
    expect(found).toContain(CODE)
  },
)

test('the CLI masks by key, before a cut, and before lines are joined', () => {
  using host = hostWriter(copyFixture('v2'))
  const session = host.session('ses_a', `Set up\n- name: DB_PASSWORD\n  value: LEAKtitle\nDB_PASS=a"LEAK`)
  host.say(session, {
    text: `needle secret = "${'LEAK'.repeat(2000)}"`,
    command: { password: 'a" LEAK\nLEAK', note: 'needle' },
  })
  host.say(session, { text: CODE, command: `TOKEN="${filler(400).repeat(20)}"` })
  for (const args of [[], [session], ['-s', 'needle'], ['stats', session]]) {
    for (const json of [[], ['--json']]) {
      const { stdout } = cli(...args, ...json)
      expect(stdout).toContain('[masked]')
      expect(stdout).not.toMatch(/LEAK|a1B2/)
    }
  }
  expect(cli(session).stdout).toContain(CODE)
})

test.each(['transcript', 'export'])('%s keeps a secret in the title out of the file name', (command) => {
  using host = hostWriter(copyFixture('v2'))
  host.say(host.session('ses_a', `Use gh${'p_'}${filler(36)} and password: "horse/battery"`), { text: 'Hello' })
  const out = join(home(), 'out')
  cli(command, 'ses_a', '--out', out)
  expect(readdirSync(out)).toEqual([`Use [masked] and password [masked].${command === 'export' ? 'json' : 'md'}`])
})

test('a stranded session is masked before its tool calls are cut into summaries', () => {
  const store = copyFixture('migrated')
  const [{ id }] = cliJson('stranded')
  const token = ['ghp', 'Zq8'.repeat(12)].join('_')
  const state = { status: 'completed', input: { command: `echo ${'word '.repeat(20)}${token}` }, output: '' }
  addV1Message(store, id, { role: 'assistant' }, [{ type: 'tool', tool: 'bash', state }])
  expect(cli('stranded', id, '--raw').stdout).toContain(token)
  expect(cli('stranded', id).stdout).not.toContain('Zq8')
})
