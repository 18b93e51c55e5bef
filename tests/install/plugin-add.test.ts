import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { home } from '../support/home.ts'
import { startHost } from '../support/host.ts'
import { startDisplay } from '../support/window.ts'
import {
  borrowAddon,
  expectToolsAndTextList,
  freshCheckout,
  listSessions,
  MAIN_WINDOW,
  npmEnvironment,
  SLOW,
} from './installing.ts'

test('opencode plugin add installs it from a git URL', SLOW, async () => {
  const url = `git+${pathToFileURL(freshCheckout())}`
  await using display = await startDisplay()
  const options = {
    generation: 'v2',
    env: { ...npmEnvironment(), ...display.env },
    registry: true,
    service: true,
  } as const
  {
    await using bare = await startHost(options)
    expect(await bare.cli(['plugin', 'add', url])).toMatchObject({ code: 0 })
    expect(readFileSync(join(home(), '.config/opencode/opencode.json'), 'utf8')).toContain(url)
  }

  await using host = await startHost({ ...options, plugin: url })
  await expectToolsAndTextList(host)

  const [library] = globSync(join(home(), '.cache/opencode/**/node_modules/node-gtk'))
  borrowAddon(join(library!, '..'))
  expect(await listSessions(host, 'setup')).toContain('The window is ready.')
  expect(await listSessions(host)).toBe('Opened the session window.')
  await expect.poll(display.windows).toEqual([MAIN_WINDOW])
})
