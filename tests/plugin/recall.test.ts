import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { home } from '../support/home.ts'
import { generations, makeRepository, startHost } from '../support/host.ts'
import { age, sessionTable, sql } from '../support/stores.ts'

const KEY = `sk-ant-${'a1B2'.repeat(10)}`
const isReader = ({ text }) => text.includes('past coding session')

describe.each(generations)('recall in OpenCode %s', (generation) => {
  const sessionCount = ({ store }) => sql(store, `SELECT id FROM ${sessionTable(store)}`).length

  test('an agent finds a fact, opens it, and has a model answer from the session', async () => {
    await using host = await startHost({ generation, plugin: true, env: { HOME: home() } })
    const earlier = await host.createSession({ title: 'Infrastructure' })
    const shell = {
      name: generation === 'v2' ? 'shell' : 'bash',
      input: { command: 'seq -s x 1 4000', description: 'Count' },
    }
    host.model.queue({ reasoning: 'Private musing.', toolCalls: [shell] }, 'We settled on port 6543 for pgbouncer.')
    await host.prompt(earlier, `Pick a port. The key is ${KEY}`)
    const me = await host.createSession({ title: 'Today' })

    const found = await host.callTool(me, 'search', { query: 'PGBOUNCER port' })
    expect(found).toContain('> We settled on «port» 6543 for «pgbouncer».')
    expect(await host.callTool(me, 'search', { query: 'PGBOUNCER port' })).not.toContain(me)
    const partId = /^ {2}(\S+) · assistant/m.exec(found)![1]
    expect(await host.callTool(me, 'get_part', { id: partId })).toContain('> We settled on port 6543 for pgbouncer.')
    expect(
      await host.callTool(me, 'search', { query: 'x39\\d9x4000', regex: true, tool_output: true, session_id: earlier }),
    ).toContain('«x3999x4000»')
    expect(await host.callTool(me, 'inspect', { session_id: earlier, view: 'timeline' })).toContain(`> ${partId} `)
    expect(await host.callTool(me, 'inspect', { session_id: earlier })).toContain('mock/demo')
    expect(await host.callTool(me, 'usage', { by: 'model' })).toContain('mock/demo')
    expect(await host.callTool(me, 'health')).toMatch(
      new RegExp(`Generation +${generation}.*New to us +none.*Bun.*FTS5 +yes`, 's'),
    )

    host.model.otherwise((request) => (isReader(request) ? 'Port 6543 (msg_1).' : 'ok'))
    expect(await host.callTool(me, 'read_session', { session_id: earlier, sub_prompt: 'Which port?' })).toContain(
      '> Port 6543 (msg_1).',
    )
    const [sent, ...others] = host.model.requests.filter(isReader)
    expect(others).toEqual([])
    expect(sent).toMatchObject({ model: 'demo', temperature: 0.3, tools: [] })
    expect(sent!.text).toMatch(/> ## assistant msg_\w+.*> We settled on port 6543.*Question: Which port\?/s)
    expect(sent!.text).toMatch(/1x2x3x.*\[cut from [\d,]+ characters/)
    for (const absent of ['Private musing', 'x3999x', 'a1B2', 'Use the tool.']) expect(sent!.text).not.toContain(absent)
    expect(sessionCount(host)).toBe(2)
  })

  test('an agent answers "what did we decide about X last month?" with two calls', async () => {
    await using host = await startHost({ generation, plugin: true })
    const say = async (title, prompt, reply) => {
      const id = await host.createSession({ title })
      host.model.queue(reply)
      await host.prompt(id, prompt)
      return id
    }
    const old = await say('Long ago', 'Which retry policy?', 'We decided that the retry policy is to never retry.')
    const decision = await say('Queue', 'Which retry policy?', 'We decided that the retry policy is five tries.')
    for (const chore of ['lint', 'typos', 'deps']) await say(`Fix ${chore}`, `Fix ${chore}.`, 'Done, also in retry.ts.')

    age(host.store, 200, old)
    age(host.store, new Date().getDate() + 10, decision)

    const question = 'What did we decide about the retry policy last month?'
    const me = await host.createSession({ title: 'Today' })
    // The prompt that the agent is answering is no result.
    expect(await host.callTool(me, 'search', { query: '"Use the tool"' })).toContain('Nothing matches')
    const found = await host.callTool(me, 'search', { query: question })
    expect(/^- (\S+)/m.exec(found)![1]).toBe(decision)
    expect(found).toMatch(/^NO EXACT MATCH.*CLOSE, not a match: lacks "month", "last"\n/s)
    const around = /^ {2}(\S+) · assistant/m.exec(found)![1]
    expect(await host.callTool(me, 'read_transcript', { around })).toMatch(/Which retry policy.*five tries/s)

    expect(await host.callTool(me, 'search', { query: 'retry policy', since: '100d' })).toMatch(
      /^4 sessions.*five tries.*CLOSE/s,
    )
    expect(await host.callTool(me, 'search', { query: 'retry policy', exact: true })).toMatch(/^2 sessions(?!.*CLOSE)/s)
  })

  test('get_part reads shell output that the host cut', async () => {
    await using host = await startHost({ generation, plugin: true })
    const id = await host.createSession()
    const input = { command: 'seq -f "line %g." 3000', description: 'Count' }
    host.model.queue({ toolCalls: [{ name: generation === 'v2' ? 'shell' : 'bash', input }] }, 'Counted.')
    await host.prompt(id, 'Count.')
    if (generation === 'v2') await host.api('POST', `/api/session/${id}/shell`, { command: 'seq -f "line %g." 200000' })

    const timeline = await host.callTool(id, 'inspect', { session_id: id, view: 'timeline' })
    const calls = [...timeline.matchAll(/^> (\S+) .* (?:shell|bash) \(completed\)/gm)].map(([, part]) => part)
    expect(calls).toHaveLength(generation === 'v2' ? 2 : 1)
    expect(await host.callTool(id, 'get_part', { id: calls[0] })).toContain('dereference_output_path true')
    const whole = (part, offset = 0) =>
      host.callTool(id, 'get_part', { id: part, offset, dereference_output_path: true })
    expect(await whole(calls[0])).toContain('> [output]\n> line 1.\n')
    expect(await whole(calls[0], 25_000)).toContain('> line 3000.')
    if (generation === 'v1') return
    expect(await whole(calls[1], 2_480_000)).toContain('> line 200000.')
    await host.api('POST', `/api/session/${id}/move`, { directory: makeRepository(join(home(), 'other'), 'other') })
    await host.api('POST', `/api/experimental/session/${id}/wait`)
    expect(await whole(calls[1], 2_480_000)).toContain('> line 200000.')
  })

  test('read_session follows its options, and gives the filtered text when the model fails', async () => {
    const pluginOptions = { model: 'mock/other', temperature: 0.9 }
    await using host = await startHost({ generation, plugin: true, pluginOptions })
    const earlier = await host.createSession()
    await host.prompt(earlier, 'The cache lives in Redis.')
    host.model.otherwise((request) => (isReader(request) ? { error: { status: 400, message: 'out of credit' } } : 'ok'))

    const reply = await host.callTool(await host.createSession(), 'read_session', {
      session_id: earlier,
      sub_prompt: 'Where?',
    })
    expect(reply).toMatch(/The model mock\/other failed \(.*out of credit.*> The cache lives in Redis\./s)
    expect(host.model.requests.find(isReader)).toMatchObject({ model: 'other', temperature: 0.9 })
    expect(sessionCount(host)).toBe(2)
  })
})
