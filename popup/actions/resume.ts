import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { basename } from 'node:path'
import { locateStore } from '../../src/opencode/locate.ts'
import { ownServerFlags, resolveStore } from '../../src/opencode/store.ts'
import { programsOnPath } from '../../src/setup/programs.mjs'
import { isSnapshot } from '../../src/state/snapshots.ts'
import { fs } from '../../src/support/builtins.ts'
import { UserError } from '../../src/support/errors.ts'
import { homeDir, withTilde } from '../../src/support/paths.ts'
import type { Item } from '../jobs/item.ts'
import { userEnvironment } from '../widgets/toolkit/gtk.ts'
import type { Context } from './context.ts'

/** The terminals to look for, in order, and what each wants before the command that it is to run. */
const TERMINALS: Record<string, string[]> = {
  'xdg-terminal-exec': [],
  'x-terminal-emulator': ['-e'],
  ghostty: ['-e'],
  alacritty: ['-e'],
  kitty: [],
  foot: [],
  wezterm: ['start', '--'],
  ptyxis: ['--'],
  kgx: ['--'],
  'gnome-terminal': ['--'],
  konsole: ['-e'],
  'xfce4-terminal': ['-x'],
  xterm: ['-e'],
}

function findProgram(name: string): string | undefined {
  return name.includes('/') && fs.existsSync(name) ? name : programsOnPath(name)[0]
}

function terminalCommand(): [string, ...string[]] {
  const preferred = userEnvironment.TERMINAL?.trim().split(/\s+/) ?? []
  for (const [name, ...options] of [preferred, ...Object.keys(TERMINALS).map((known) => [known])]) {
    const program = name && findProgram(name)
    if (program) return [program, ...options, ...(TERMINALS[basename(program)] ?? ['-e'])]
  }
  throw new UserError('No terminal program was found; install xdg-terminal-exec, or set TERMINAL to yours.')
}

function findOpenCode(): string {
  const program = findProgram('opencode') ?? findProgram(`${homeDir()}/.opencode/bin/opencode`)
  if (!program) throw new UserError('The opencode program was not found; add its folder to PATH.')
  return program
}

export async function resume({ state, shell }: Context, [item]: Item[]): Promise<void> {
  if (!item) return
  const { db, standing } = state.now
  // The button is disabled only once the store has been read, a moment after the window opens.
  if (isSnapshot(resolveStore(db))) throw new UserError('A snapshot is only for reading.')
  if (!fs.existsSync(item.directory)) {
    throw new UserError(`The folder ${withTilde(item.directory)} no longer exists; use Move to say where it went.`)
  }

  const usual = locateStore()
  const elsewhere = !fs.existsSync(usual) || resolveStore(usual) !== resolveStore(db)
  // OpenCode 2's background service has its own store, in which it would create an empty session with this id.
  const ownServer = elsewhere && standing.generation ? ownServerFlags(standing.generation) : []
  const opencode = [findOpenCode(), ...ownServer, `--session=${item.id}`]
  // Terminals that run as a server do not pass on our folder or environment, so the command carries both.
  const command = ['env', '-C', item.directory, `PWD=${item.directory}`, ...(elsewhere ? [`OPENCODE_DB=${db}`] : [])]

  const [terminal, ...options] = terminalCommand()
  const child = spawn(terminal, [...options, ...command, ...opencode], {
    cwd: item.directory,
    env: userEnvironment,
    detached: true,
    stdio: 'ignore',
  })
  await once(child, 'spawn')
  child.unref()
  shell.notify({ text: `Opened “${item.label}” in a terminal.` })
}
