import { mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { launcherFile } from '../../src/setup/launcher.ts'
import { fetchNode, rememberNode } from '../../src/setup/node.mjs'
import { programsOnPath } from '../../src/setup/programs.mjs'
import { home } from '../support/home.ts'
import { run } from '../support/host.ts'
import { copyFixture, idOf, sessionRow } from '../support/stores.ts'
import { openWindow, startDisplay } from '../support/window.ts'
import { borrowAddon, freshCheckout, MAIN_WINDOW, npmEnvironment, SLOW, succeed } from './installing.ts'

const SOURCES = {
  async 'a tarball'() {
    const name = await succeed(['npm', 'pack', '--silent', freshCheckout()])
    return join(home(), name.trim())
  },
  'a git URL': async () => `git+${pathToFileURL(freshCheckout())}`,
}

/**
 * node-gtk's install script fetches a binary or compiles one. These leave it no way to do either, as on a machine
 * without GTK's headers, and so keep it off the network too. npm then leaves node-gtk out.
 */
const withoutAddon = () => ({
  npm_config_yes: 'false',
  npm_config_node_gtk_binary_host_mirror: pathToFileURL(home()).href,
  npm_config_nodedir: home(),
  PKG_CONFIG_LIBDIR: home(),
})

async function installGlobally(...args: string[]) {
  const prefix = join(home(), 'global $tools 100%')
  await succeed(['npm', 'install', '--global', '--prefix', prefix, ...args], withoutAddon())
  return {
    folder: join(prefix, 'lib/node_modules/opencode-list-sessions-plugin'),
    cli: join(prefix, 'bin/opencode-session'),
    popup: join(prefix, 'bin/session-list-popup'),
  }
}

test.for(Object.entries(SOURCES))('npm install -g from %s', SLOW, async ([, source]) => {
  const { folder, cli, popup } = await installGlobally(await source())
  const shipped = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(
    (file) => !/^node_modules/.test(file),
  )
  expect(shipped.filter((file) => /^(tests|scripts)|\.test\.|\.db$/.test(file))).toEqual([])

  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  expect(await succeed([cli])).toContain('日本語')
  await succeed([cli, 'archive', id])
  expect(sessionRow(store, id).time_archived).not.toBeNull()

  await using display = await startDisplay()
  writeFileSync(join(home(), 'notify-send'), '#!/bin/sh\necho "$@" > "$HOME/notified"\n', { mode: 0o755 })
  const PATH = `${home()}:${process.env.PATH}`
  const tooEarly = await run(popup, [], { env: { ...process.env, ...display.env, PATH } })
  expect(readFileSync(join(home(), 'notified'), 'utf8')).toMatch(/missing node-gtk.* setup/)
  expect(tooEarly).toMatchObject({ code: 1, stderr: expect.stringMatching(/missing node-gtk.* setup/) })

  await expect(succeed([cli, 'setup'], withoutAddon())).rejects.toThrow(/Installing node-gtk.*Compiling.*This failed/s)
  expect((await run(popup, [], { env: { ...process.env, ...display.env, PATH } })).stderr).toMatch(/GTK addon.* setup/)

  borrowAddon(join(folder, 'node_modules'))
  expect(await succeed([cli, 'setup', '--launcher'])).toContain('The window is ready.')
  process.env.SESSION_POPUP = popup
  {
    await using window = await openWindow(display, [], process.env)
    await window.type(id)
    await window.click(id, { button: 3 })
    await window.click('Restore')
    await expect.poll(() => sessionRow(store, id).time_archived).toBeNull()
  }

  await expect.poll(display.windows).toEqual([])
  await succeed(['desktop-file-validate', launcherFile()])
  const launch = 'import sys; from gi.repository import Gio; Gio.DesktopAppInfo.new_from_filename(sys.argv[1]).launch()'
  const detached = ['sh', '-c', '"$@" >/dev/null 2>&1', 'sh', '/usr/bin/python3', '-c', launch, launcherFile()]
  await succeed(detached, display.env)
  await expect.poll(display.windows).toEqual([MAIN_WINDOW])
})

test("with Node 20 on PATH, it uses a version manager's Node, or set-up installs one", SLOW, async () => {
  const { folder, cli } = await installGlobally('--ignore-scripts', await SOURCES['a tarball']())
  borrowAddon(join(folder, 'node_modules'))
  const store = copyFixture('v2')

  Object.assign(process.env, JSON.parse(JSON.stringify(npmEnvironment())))
  const old = fetchNode(join(home(), 'old-node'), `${process.platform}-${process.arch}`, '20')
  const tools = join(home(), 'tools')
  mkdirSync(tools)
  for (const name of ['npm', 'setpriv', 'sh']) symlinkSync(realpathSync(programsOnPath(name)[0]!), join(tools, name))
  const env = { PATH: `${join(old, 'bin')}:${tools}`, NVM_DIR: undefined }

  const mise = join(home(), '.local/share/mise')
  mkdirSync(join(mise, 'installs/node/24/bin'), { recursive: true })
  symlinkSync(process.execPath, join(mise, 'installs/node/24/bin/node'))
  expect(await succeed([cli], env)).toContain(idOf(store, 'Plain chat'))
  rmSync(mise, { recursive: true })

  // As if the Node that set-up once chose had since been replaced by an older one.
  rememberNode(join(old, 'bin/node'))
  await expect(succeed([cli], env)).rejects.toThrow(/found only v20.*opencode-session setup/)
  expect(await succeed([cli, 'setup'], env)).toMatch(/Node: 24\.[\s\S]*The window is ready/)
  expect(await succeed([cli], env)).toContain(idOf(store, 'Plain chat'))
})
