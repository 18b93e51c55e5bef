import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { hyprlandRule } from '../../src/setup/hyprland.ts'
import { launcherFile } from '../../src/setup/launcher.ts'
import { rememberedNode } from '../../src/setup/node.mjs'
import { missingPackages } from '../../src/setup/system-packages.mjs'
import { CLI, cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { run } from '../support/host.ts'
import { openTerminal } from './terminal.ts'

function write(path: string, content: string, mode?: number) {
  const file = join(home(), path)
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, content, { mode })
  return file
}

const sudo = process.getuid!() === 0 ? '' : 'sudo '

test('doctor checks all that the window needs, and says how to mend what it lacks', async () => {
  write('bin/pacman', '#!/bin/sh\necho gtk4\n', 0o755)
  const command = [`PATH=${join(home(), 'bin')}`, process.execPath, CLI, 'doctor', '--json']
  const { checks } = JSON.parse((await run('env', command)).stdout)
  expect(checks).toMatchObject([
    { name: 'Node', ok: true },
    { name: 'System packages', ok: false, fix: `${sudo}pacman -S --needed --noconfirm gtk4` },
    { name: 'npm libraries', ok: true },
    { name: 'GTK addon', ok: true, detail: expect.stringMatching(/^loads GTK 4\./) },
    { name: 'Display' },
    { name: 'OpenCode', ok: true },
    { name: 'SQLite', ok: true },
  ])
})

describe('system packages', () => {
  test("the machine's own package manager says which are missing", () => {
    const names = ['git', 'no-such-package']
    expect(missingPackages({ apt: names, pacman: names })?.names).toEqual(['no-such-package'])
  })

  test.each([
    {
      programs: { pacman: 'echo gtk4' },
      line: `${sudo}pacman -S --needed --noconfirm gtk4`,
    },
    {
      programs: {
        'apt-get': 'exit 1',
        'dpkg-query': `echo 'installed libharfbuzz-gobject0 '; echo 'config-files gir1.2-gtk-4.0 '
          echo 'installed other libgirepository-1.0-1 (= 1), adwaita-icon-theme, librsvg2-common'`,
      },
      line: `${sudo}apt-get update && ${sudo}apt-get install -y --no-install-recommends gir1.2-gtk-4.0`,
    },
  ])('set-up fails and prints: $line', async ({ programs, line }) => {
    for (const [name, script] of Object.entries(programs)) write(`bin/${name}`, `#!/bin/sh\n${script}\n`, 0o755)
    const { code, stdout } = await run('env', [`PATH=${join(home(), 'bin')}`, process.execPath, CLI, 'setup'])
    expect(stdout).toContain(`\n    ${line}\n`)
    expect(code).toBe(1)
  })
})

describe('the Hyprland rule', () => {
  test.each([
    [{ 'hyprland.lua': 'require("apps")', 'apps.lua': 'o.window("steam", { float = true })' }, /^o\.window\(/],
    [{ 'hyprland.lua': '-- o.window("x")\nhl.config({})', 'hyprland.conf': '' }, /^hl\.window_rule\(/],
    [{ 'hyprland.conf': '# windowrulev2 = old\r\nwindowrule = float on, match:class x\r\n' }, /^windowrule = match:/],
    [{ 'hyprland.conf': 'windowrule {\n  match:class = x\n}' }, /^windowrule = match:/],
    [
      { 'hyprland.conf': 'source = a.conf/b.conf', 'a.conf/b.conf': 'windowrulev2 = float, class:x' },
      /^windowrulev2 = float/,
    ],
  ])('follows the syntax of %j', (files, expected) => {
    for (const [name, content] of Object.entries(files)) write(`.config/hypr/${name}`, content)
    expect(hyprlandRule()).toMatchObject({ text: expect.stringMatching(expected), present: false })
  })

  test('is appended once, through a link, and only when asked for', () => {
    const original = 'windowrule = match:class x, float on'
    const real = write('dotfiles/hyprland.conf', original)
    const link = join(dirname(write('.config/hypr/other.conf', '')), 'hyprland.conf')
    symlinkSync(real, link)

    expect(cli('setup').stdout).toMatch(
      /windowrule = match:class \^\(session-list-popup\)\$.*\n.*setup --hyprland-rule/,
    )
    expect(readFileSync(real, 'utf8')).toBe(original)
    expect(existsSync(launcherFile())).toBe(false)

    cliJson('setup', '--hyprland-rule')
    cliJson('setup', '--hyprland-rule')
    const rules = readFileSync(real, 'utf8').match(/^windowrule.*/gm)
    expect(rules).toEqual([original, 'windowrule = match:class ^(session-list-popup)$, float on, center on'])
    expect(lstatSync(link).isSymbolicLink()).toBe(true)
  })

  test('is refused without a Hyprland config', () => {
    expect(cli('setup', '--hyprland-rule')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('hyprland.lua'),
    })
  })
})

test('a relative XDG_DATA_HOME is ignored, as its specification says', () => {
  process.env.XDG_DATA_HOME = 'data'
  expect(rememberedNode()).toBe(join(home(), '.local/share/opencode/list-sessions/node/bin/node'))
})

test('--link puts both programs on PATH, but replaces no file', async () => {
  const own = write('.local/bin/session-list-popup', 'mine')
  expect(cli('setup', '--link')).toMatchObject({ status: 1, stderr: expect.stringContaining('is not a link') })
  expect(readFileSync(own, 'utf8')).toBe('mine')

  process.env.HOME = join(home(), 'second')
  cliJson('setup', '--link')
  expect(realpathSync(join(home(), '.local/bin/opencode-session'))).toBe(CLI)
  expect((await run(join(home(), '.local/bin/session-list-popup'), ['--help'])).stdout).toContain('--current')
})

test('on a terminal, set-up asks about each extra and adds only those agreed to', async () => {
  const config = write('.config/hypr/hyprland.lua', '')
  const PATH = dirname(write('bin/opencode-session', '')).concat(':', process.env.PATH!)
  const terminal = openTerminal([process.execPath, CLI, 'setup'], { PATH })
  await expect.poll(terminal.screen).toMatch(/launcher entry.*\nAdd it\? \[y\/N\]/)
  terminal.type('y\n')
  await expect.poll(terminal.screen).toMatch(/hl\.window_rule.*\nAdd it\? \[y\/N\]/)
  terminal.type('\n')
  await expect.poll(terminal.screen).toMatch(/systemd timer.*\nAdd it\? \[y\/N\]/)
  terminal.type('\n')
  await expect.poll(terminal.screen).toContain('The window is ready.')
  expect(existsSync(launcherFile())).toBe(true)
  expect(readFileSync(config, 'utf8')).toBe('')
})
