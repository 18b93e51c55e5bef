import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { home } from '../support/home.ts'
import { generations, makeRepository, startHost } from '../support/host.ts'
import { sessionRow } from '../support/stores.ts'

const KEY = `sk-ant-${'a1B2'.repeat(10)}`

const externalDirectory = (generation, effect) =>
  generation === 'v1'
    ? { permission: { external_directory: effect } }
    : { permissions: [{ action: 'external_directory', resource: '*', effect }] }

describe.each(generations)('tools in OpenCode %s', (generation) => {
  const start = (effect = 'allow') =>
    startHost({
      generation,
      plugin: true,
      service: true,
      env: { HOME: home() },
      config: externalDirectory(generation, effect),
    })

  test('list, archive and restore sessions, and clients hear of it', async () => {
    await using host = await start()
    const old = await host.createSession({ title: 'Old work' })
    const elsewhere = await host.createSession({ title: 'Elsewhere', directory: makeRepository(join(home(), 'other')) })
    const me = await host.createSession({ title: 'Caller' })
    const events = await host.events()

    const listed = await host.callTool(me, 'list_sessions')
    expect(listed).toContain(`${old} · "Old work" · ~/project · just now`)
    expect(listed).not.toContain(elsewhere)
    expect(listed).toContain('Only this project was looked at')
    expect(await host.callTool(me, 'list_sessions', { scope: 'all', search: 'ELSEWH' })).toContain(elsewhere)

    expect(await host.callTool(me, 'health', { scope: 'all' })).toMatch(/Rows.*Search index/s)

    const heard = (type) => events.filter((event) => event.type === type && JSON.stringify(event).includes(old)).length
    expect(await host.callTool(me, 'archive', { session_ids: [old] })).toBe('Archived "Old work".')
    expect(sessionRow(host.store, old).time_archived).toBeTypeOf('number')
    await expect.poll(() => heard(generation === 'v2' ? 'session.archived' : 'session.updated')).toBe(1)
    expect(await host.callTool(me, 'list_sessions')).not.toContain(old)
    expect(await host.callTool(me, 'list_archived')).toContain(old)

    expect(await host.callTool(me, 'unarchive', { session_ids: [old] })).toBe('Restored "Old work".')
    expect(sessionRow(host.store, old).time_archived).toBeNull()
    await expect.poll(() => (generation === 'v2' ? heard('session.unarchived') : heard('session.updated') - 1)).toBe(1)
  })

  test('refuse the caller, near ids and bad arguments, and change nothing', async () => {
    await using host = await start()
    const other = await host.createSession({ title: 'Other' })
    const me = await host.createSession({ title: 'Caller' })

    expect(await host.callTool(me, 'archive', { session_ids: [other, me] })).toContain('it is the current session')
    expect(await host.callTool(me, 'archive', { session_ids: [other, other.slice(0, -1)] })).toContain(
      'ids must be exact',
    )
    expect(await host.callTool(me, 'archive', { session_ids: [] })).toContain('session_ids')
    expect(await host.callTool(me, 'list_sessions', { limit: 0 })).toContain('limit')
    expect(await host.callTool(me, 'list_sessions', { since: 'a while' })).toContain('Cannot read')
    expect(sessionRow(host.store, other).time_archived).toBeNull()
  })

  test('read a transcript in pages, quoted and masked', async () => {
    await using host = await start()
    const long = await host.createSession({ title: 'Deploy notes' })
    const lines = Array.from({ length: 3000 }, (_, index) => `line ${index} ${'é'.repeat(12)}`)
    host.model.queue(lines.join('\n'))
    await host.prompt(long, `My key is ${KEY}`)
    await host.createSession({ title: 'Deploy script' })
    const me = await host.createSession({ title: 'Caller' })

    const candidates = await host.callTool(me, 'read_transcript', { search: 'deploy' })
    expect(candidates).toContain('Nothing was read')
    expect(candidates).toContain(long)
    expect(candidates).not.toContain('My key')

    const pages = [await host.callTool(me, 'read_transcript', { search: 'deploy notes' })]
    const cursor = () => /cursor "(.+)"\.$/.exec(pages.at(-1)!)?.[1]
    while (cursor()) pages.push(await host.callTool(me, 'read_transcript', { session_id: long, cursor: cursor() }))
    expect(pages[0]).toContain('> My key is [masked]')
    expect(pages.at(-1)).toMatch(/End of the session\.$/)
    const quoted = pages.map((page) =>
      page
        .match(/^> .*/gm)!
        .map((line) => line.slice(2))
        .join('\n'),
    )
    expect(quoted.join('')).toContain(lines.join('\n'))
  })

  test('reach another project only with the permission of the host', async () => {
    await using host = await start('deny')
    const elsewhere = await host.createSession({
      title: 'Private plan',
      directory: makeRepository(join(home(), 'other')),
    })
    const me = await host.createSession({ title: 'Caller' })

    expect(await host.callTool(me, 'list_sessions')).toContain(me)
    for (const [tool, input] of [
      ['list_sessions', { scope: 'all' }],
      ['read_transcript', { session_id: elsewhere }],
      ['read_session', { session_id: elsewhere, sub_prompt: 'What is the plan?' }],
      ['search', { query: 'private', scope: 'all' }],
      ['inspect', { session_id: elsewhere }],
      ['usage', { scope: 'all' }],
      ['archive', { session_ids: [elsewhere] }],
    ] as const) {
      const reply = await host.callTool(me, tool, input)
      expect(reply).not.toContain('Private plan')
      expect(reply).toMatch(/permission|denied|rule/i)
    }
    expect(sessionRow(host.store, elsewhere).time_archived).toBeNull()
  })
})

test('OpenCode 1 tells the model which arguments are optional', async () => {
  await using host = await startHost({ generation: 'v1', plugin: true })
  await host.prompt(await host.createSession(), 'Hello')
  const required = (name) =>
    host.model.requests[0]!.tools.find((tool) => tool.name === `session_archive_${name}`)!.parameters.required
  expect(required('list_sessions') ?? []).toEqual([])
  expect(required('archive')).toEqual(['session_ids'])
})
