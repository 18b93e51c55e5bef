import { describe, expect, test } from 'vitest'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, startHost } from '../support/host.ts'
import { sessionRow } from '../support/stores.ts'
import { ASKS_FOR_SHELL, shellCall, startTurn, untilAsked } from '../support/waiting.ts'

const said = ({ body }) => body.messages.filter(({ role }) => role !== 'system')

describe.each(generations)('a fork in OpenCode %s', (generation) => {
  const v2 = generation === 'v2'
  const start = (options = {}) => startHost({ generation, service: true, env: { HOME: home() }, ...options })
  const seenBy = async (host, id) => {
    await host.prompt(id, 'Carry on.')
    return host.model.requests.at(-1)
  }
  const idOf = async (host, id, text) => (await host.messages(id)).find((message) => message.text === text).id

  test.each(['open', 'closed'])('made while it is %s shows the model what the source had then', async (state) => {
    await using first = await start()
    const id = await first.createSession({ title: 'Work' })
    first.model.queue(
      shellCall(first, 'echo pelican'),
      'Reply one',
      'Reply two',
      '## Objective\n- The summary\n\n## Work State\n- Done.\n\n## Next Move\n1. Go on.',
      'Reply three',
      'Reply four',
    )
    await first.prompt(id, 'Prompt one')
    const afterOne = await seenBy(first, id)
    if (v2) {
      await first.api('POST', `/api/session/${id}/compact`, {})
      await first.api('POST', `/api/experimental/session/${id}/wait`)
    } else await first.api('POST', `/session/${id}/summarize`, { providerID: 'mock', modelID: 'demo' })
    await first.prompt(id, 'Prompt three')
    const afterThree = await seenBy(first, id)
    expect(afterThree.text).toContain('The summary')

    const messages = await first.messages(id)
    const messageID = messages.findLast(({ text }) => text === 'Carry on.').id
    await first.api('POST', v2 ? `/api/session/${id}/revert/stage` : `/session/${id}/revert`, { messageID })
    const [one, four] = [await idOf(first, id, 'Reply one'), await idOf(first, id, 'Reply four')]
    const [before, spent, requests] = [sessionRow(first.store, id), cliJson('usage').total, first.model.requests.length]
    const events = await first.events()
    if (state === 'closed') await first.stop()

    const [early, whole, reverted] = [['--at', one], [], ['--at', four]].map((at) => cliJson('fork', id, ...at))
    expect(early.notes).toEqual([])
    expect(cliJson('usage').total).toEqual(spent)
    expect(sessionRow(first.store, id)).toEqual(before)
    if (state === 'open') await expect.poll(() => JSON.stringify(events)).toContain(early.id)

    await using host = state === 'open' ? first : await start({ directory: first.directory })
    expect(await host.list()).toContainEqual(expect.objectContaining({ id: early.id, title: 'Work (fork #1)' }))
    expect(host.model.requests).toHaveLength(state === 'open' ? requests : 0)
    expect(said(await seenBy(host, early.id))).toEqual(said(afterOne))
    expect(said(await seenBy(host, whole.id))).toEqual(said(afterThree))
    expect((await seenBy(host, reverted.id)).text).toContain('Reply four')

    expect(cliJson('stats', early.id).own.tokens.input).toBe(1000)
    expect(cli('undo').stderr).toContain('it has been continued since')
    const unused = cliJson('fork', early.id).id
    expect(cliJson('undo').ids).toEqual([unused])
    expect(sessionRow(host.store, unused)).toBeUndefined()
  })

  test('of a running session leaves out the call that has no result', async () => {
    await using host = await start({ config: ASKS_FOR_SHELL[generation] })
    const id = await host.createSession()
    host.model.queue(shellCall(host, 'echo pelican'))
    void startTurn(host, id)
    await untilAsked(host, 'permission')

    const open = (await host.messages(id)).at(-1).id
    expect(cli('fork', id, '--at', open).stderr).toContain('is not finished')
    const fork = cliJson('fork', id)
    expect(fork.notes).toEqual(['The fork leaves out 1 unfinished message.'])
    expect(cliJson('status').sessions.map((session) => session.id)).toEqual([id])
    const request = await seenBy(host, fork.id)
    expect(said(request).map(({ role }) => role)).toEqual(['user', 'user'])
  })
})
