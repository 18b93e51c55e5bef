import { readFileSync } from 'node:fs'
import { crc32, deflateSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { conversationIds, readMessages } from '../../src/opencode/messages/conversation.ts'
import { withStore } from '../../src/opencode/store.ts'
import { cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, startHost } from '../support/host.ts'
import { filesHolding, redactText, TOKEN } from './home.ts'

function ownHost(generation) {
  process.env.OPENCODE_SERVER_PASSWORD = 'test-password'
  const { HOME, OPENCODE_SERVER_PASSWORD } = process.env
  return startHost({ generation, env: { HOME, OPENCODE_SERVER_PASSWORD } })
}

async function runCommand(host, id, command) {
  const name = host.generation === 'v2' ? 'shell' : 'bash'
  host.model.queue({
    reasoning: `I will run ${command}`,
    toolCalls: [{ name, input: { command, description: 'run' } }],
  })
  await host.prompt(id, 'Run it.')
}

async function leakySession(host) {
  const id = await host.createSession({ title: `Deploy with ${TOKEN}` })
  host.model.queue(`I have ${TOKEN} now.`)
  await host.prompt(id, `My key is "${TOKEN}".`)
  await runCommand(host, id, `echo ${TOKEN}`)
  await runCommand(host, id, `seq -f "${TOKEN} %g" 3000`)
  return id
}

/** All that the model is sent at the next prompt. */
async function continued(host, id) {
  expect(await host.prompt(id, 'Go on.')).toBe('ok')
  return JSON.stringify(host.model.requests.at(-1).body)
}

/** One pixel, with a comment that tells it from any other image. */
function png(comment) {
  const chunk = (type, data) => {
    const [length, sum, body] = [Buffer.alloc(4), Buffer.alloc(4), Buffer.concat([Buffer.from(type), data])]
    length.writeUInt32BE(data.length)
    sum.writeUInt32BE(crc32(body))
    return Buffer.concat([length, body, sum])
  }
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.from('00000001000000010802000000', 'hex')),
    chunk('tEXt', Buffer.from(`Comment\0${comment}`)),
    chunk('IDAT', deflateSync(Buffer.alloc(4))),
    chunk('IEND', Buffer.alloc(0)),
  ])
}

const partsOf = (store, id) =>
  withStore(store, (opened) => [...readMessages(opened, conversationIds(opened, id))].flatMap(({ parts }) => parts))

describe.each(generations)('OpenCode %s', (generation) => {
  test('closed: no file holds the secret, and the session continues without it', async () => {
    await using first = await ownHost(generation)
    const id = await leakySession(first)
    await first.stop()
    cliJson('index')
    const { secrets } = cliJson('secrets')
    const places = [
      'message',
      'output file',
      'title',
      'tool input',
      'tool output',
      ...(generation === 'v1' ? ['event log'] : []),
    ]
    expect(secrets).toMatchObject([
      { kind: 'GitHub token', providers: ['mock'], places: expect.arrayContaining(places) },
    ])

    cliJson('redact', '--secrets', secrets[0].handle, '--yes')
    expect(filesHolding(TOKEN.slice(4))).toEqual([])

    await using host = await ownHost(generation)
    const sent = await continued(host, id)
    expect(sent).toContain('I have [redacted] now.')
    expect(sent).not.toContain(TOKEN)
  })

  test('open: a running session is refused, and an idle one continues without it', async () => {
    await using host = await ownHost(generation)
    const id = await leakySession(host)
    const { reached, release } = host.model.hold()
    const turn = host.prompt(id, 'Wait.')
    await reached
    expect(redactText(TOKEN, '--yes').stderr).toMatch(/Cannot redact .*running/)
    release()
    await turn

    const { status, stderr } = redactText(TOKEN, '--yes')
    expect([status, stderr]).toEqual([0, expect.stringContaining('OpenCode is open and may write it')])
    expect(filesHolding(TOKEN.slice(4))).toEqual([])
    expect(await continued(host, id)).not.toContain(TOKEN)
  })

  test('an image and a call go whole, from a fork too', async () => {
    await using host = await ownHost(generation)
    const [id, image] = [await host.createSession(), png('a picture of a passport').toString('base64')]
    const url = `data:image/png;base64,${image}`
    if (generation === 'v1') {
      const parts = [
        { type: 'text', text: 'Look.' },
        { type: 'file', mime: 'image/png', url },
      ]
      await host.api('POST', `/session/${id}/message`, { parts })
    } else {
      await host.api('POST', `/api/session/${id}/prompt`, { text: 'Look.', files: [{ uri: url }] })
      await host.api('POST', `/api/experimental/session/${id}/wait`)
    }
    host.model.queue({
      toolCalls: [
        {
          name: generation === 'v2' ? 'shell' : 'bash',
          // On a busy machine, v1 loses track of a long output if the command ends at once.
          input: { command: 'seq -f "narwhal %g" 30000; sleep 1', description: 'run' },
        },
      ],
    })
    await host.prompt(id, 'Run it.')
    await runCommand(host, id, 'echo dugong')
    await host.api('POST', `${generation === 'v2' ? '/api' : ''}/session/${id}/fork`, {})
    expect(filesHolding(image)).not.toEqual([])

    const parts = await partsOf(host.store, id)
    for (const type of ['file', 'tool']) cliJson('redact', parts.find((part) => part.type === type)!.id, '--yes')
    expect(filesHolding(image)).toEqual([])
    expect(filesHolding('narwhal 2')).toEqual([])
    const sent = await continued(host, id)
    expect(sent).not.toContain('narwhal')
    expect(sent).toContain('echo dugong')
  })

  test('a masked export imports, and continues', async () => {
    await using from = await ownHost(generation)
    const id = await leakySession(from)
    const { open } = cliJson('export', id, '--mask')
    await from.stop()
    for (const left of [TOKEN, home()]) expect(readFileSync(open, 'utf8')).not.toContain(left)

    await using host = await startHost({ generation })
    expect(await host.cli([...(generation === 'v2' ? ['session'] : []), 'import', open])).toMatchObject({ code: 0 })
    expect(await continued(host, id)).toContain('I have [masked] now.')
  })
})
