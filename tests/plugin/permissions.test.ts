import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { home } from '../support/home.ts'
import { generations, makeRepository, startHost, waitFor } from '../support/host.ts'
import { sessionRow } from '../support/stores.ts'

const KEY = `ghp_${'Q7x'.repeat(12)}`

describe.each(generations)('permissions in OpenCode %s', { timeout: 180_000 }, (generation) => {
  const isV1 = generation === 'v1'
  const start = (rules = {}, more = {}) => {
    const permissions = Object.entries(rules).map(([action, effect]) => ({ action, resource: '*', effect }))
    const config = { ...(isV1 ? { permission: rules } : { permissions }), ...more }
    return startHost({ generation, plugin: true, env: { HOME: home() }, config })
  }
  const otherProject = () => makeRepository(join(home(), 'other'))

  /** Waits for the host to ask the user, and allows it once. */
  async function allowNext(host, session, whileAsking = () => {}) {
    const asked = await waitFor(
      'a request for permission',
      async () =>
        (isV1
          ? await host.api('GET', '/permission')
          : (await host.api('GET', `/api/session/${session}/permission`)).data)[0],
      20_000,
    )
    whileAsking()
    if (isV1) await host.api('POST', `/permission/${asked.id}/reply`, { reply: 'once' })
    else await host.api('POST', `/api/session/${session}/permission/${asked.id}/reply`, { decision: 'once' })
    return asked.permission ?? asked.action
  }

  test('no reply depends on a project that is denied', async () => {
    await using host = await start({ external_directory: 'deny' })
    const me = await host.createSession({ title: 'Caller' })
    const replies = async (session_id, id) => {
      const all: Record<string, string> = {}
      for (const [tool, input] of [
        ['list_sessions', { search: 'private' }],
        ['list_sessions', { search: 'private', scope: 'all' }],
        ['list_sessions', { directory: join(home(), 'other'), scope: 'all' }],
        ['read_transcript', { search: 'private' }],
        ['read_transcript', { search: session_id }],
        ['search', { query: 'wombat' }],
        ['search', { query: 'womb[a-m]', regex: true, scope: 'all' }],
        ['inspect', { session_id }],
        ['get_part', { id }],
        ['get_part', { id: session_id }],
        ['usage', { since: '2999-01-01' }],
        ['health', {}],
        ['health', { scope: 'all' }],
        ['unarchive', { session_ids: [session_id] }],
        ['read_transcript', { around: id }],
        ['blame', { path: 'plan.txt', scope: 'all' }],
        ['blame', { path: '../other/plan.txt:1' }],
      ] as const) {
        all[`${Object.keys(all).length} ${tool}`] = await host.callTool(me, tool, input)
      }
      return all
    }
    const alone = await replies('ses_unknown', 'msg_unknown')
    expect(alone['0 list_sessions']).toMatch(/^0 active sessions/)
    expect(alone['1 list_sessions']).toMatch(/denied|rule/)

    expect(alone['11 health']).toContain('Generation')

    const foreign = await host.createSession({ title: 'Private plan', directory: otherProject() })
    await host.prompt(foreign, 'The wombat is grey.')
    writeFileSync(join(otherProject(), 'plan.txt'), 'The wombat is grey.\n')
    expect(await replies(foreign, (await host.messages(foreign))[0]!.id)).toEqual(alone)
  })

  test('the user is asked once, whether or not anything matches', async () => {
    await using host = await start({ external_directory: 'ask' })
    await host.createSession({ title: 'Private plan', directory: otherProject() })
    const me = await host.createSession({ title: 'Caller' })
    for (const [query, found] of [
      ['wombat', 'Nothing matches'],
      ['private', 'Private plan'],
    ]) {
      const reply = host.callTool(me, 'search', { query, scope: 'all' })
      expect(await allowNext(host, me)).toBe('external_directory')
      expect(await reply).toContain(found)
    }
  })

  test('no search tells anything of a secret', async () => {
    await using host = await start()
    const holder = await host.createSession({ title: `Rotate ${KEY}` })
    await host.prompt(holder, `Deploy with ${KEY} today`)
    const me = await host.createSession({ title: 'Caller' })
    const finds = async (tool, input) => (await host.callTool(me, tool, input)).includes(holder)

    expect(await finds('search', { query: 'deploy today' })).toBe(true)
    expect(await finds('search', { query: 'with \\S+ today', regex: true })).toBe(true)
    expect(await finds('list_sessions', { search: 'rotate' })).toBe(true)
    expect(await finds('search', { query: 'ghp_[N-Z]', regex: true })).toBe(false)
    expect(await finds('search', { query: 'ghp_Q7' })).toBe(false)
    for (const tool_output of [false, true]) {
      expect(await finds('search', { query: 'deploy Q7x', tool_output, exact: true })).toBe(false)
      // One word makes a close result, and it is the same for a right guess at the other as for a wrong one.
      const guess = async (word) =>
        (await host.callTool(me, 'search', { query: `deploy ${word}`, tool_output })).replace(
          /\d+\w* ago|just now/g,
          '',
        )
      expect(await guess('Q7x')).toBe((await guess('Z9z')).replace('z9z', 'q7x'))
    }
    expect(await finds('list_sessions', { search: 'ghp_Q7' })).toBe(false)
    expect(await finds('read_transcript', { search: 'ghp_Q7' })).toBe(false)
  })

  test("a rule on a tool's own name is asked for before the tool runs", async () => {
    const tools = ['archive', 'unarchive', 'inspect']
    await using host = await start(Object.fromEntries(tools.map((tool) => [`session_archive_${tool}`, 'ask'])))
    const old = await host.createSession({ title: 'Old work' })
    const me = await host.createSession({ title: 'Caller' })
    const isArchived = () => sessionRow(host.store, old).time_archived !== null

    for (const tool of tools) {
      const reply = host.callTool(me, tool, tool === 'inspect' ? { session_id: old } : { session_ids: [old] })
      const asked = await allowNext(host, me, () => expect(isArchived()).toBe(tool === 'unarchive'))
      expect(asked).toBe(`session_archive_${tool}`)
      expect(await reply).toContain('Old work')
      expect(isArchived()).toBe(tool === 'archive')
    }
  })

  test('the Plan agent reads, and changes nothing', async () => {
    await using host = await start({}, { default_agent: 'plan' })
    const old = await host.createSession({ title: 'Old work' })
    const me = await host.createSession({ title: 'Caller' })
    expect(await host.callTool(me, 'list_sessions')).toContain(old)
    for (const tool of ['archive', 'unarchive'])
      expect(await host.callTool(me, tool, { session_ids: [old] })).toMatch(/denied|rule/)
    expect(sessionRow(host.store, old).time_archived).toBeNull()
  })

  test('the user sees the whole list, and the model none of it, then or later', async () => {
    await using host = await start({ external_directory: 'deny' })
    const foreign = await host.createSession({ title: 'Wombat plan', directory: otherProject() })
    const me = await host.createSession({ title: null })
    await host.command(me, 'list_sessions', '--text')
    const { raw } = (await host.messages(me)).findLast(({ type }) => type !== 'assistant')!
    expect(isV1 ? raw.parts.find((part) => !part.synthetic).text : raw.payload.description).toContain('Wombat plan')

    await host.prompt(me, 'Go on.')
    await host.prompt(me, 'And on.')
    expect(await host.callTool(me, 'read_transcript', { session_id: me })).toContain('Go on.')
    await host.callTool(me, 'inspect', { session_id: me, view: 'timeline' })
    await host.callTool(me, 'get_part', { id: raw.info?.id ?? raw.id })
    await host.callTool(me, 'search', { query: 'wombat', tool_output: true })
    if (isV1) await host.api('POST', `/session/${me}/summarize`, { providerID: 'mock', modelID: 'demo' })
    expect(JSON.stringify(host.model.requests.map(({ body }) => body))).not.toMatch(new RegExp(`Wombat|${foreign}`))
  })
})
