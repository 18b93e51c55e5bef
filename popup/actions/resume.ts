import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { basename } from 'node:path'
import { programsOnPath } from '../../src/setup/programs.mjs'
import { resumeCommand } from '../../src/setup/resume.ts'
import { fs } from '../../src/support/builtins.ts'
import { describeError, UserError } from '../../src/support/errors.ts'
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

async function openInTerminal(store: string, id: string): Promise<void> {
  const { command, directory, env } = await resumeCommand({ store, id })
  // Terminals that run as a server do not pass on our folder or environment, so the command carries both.
  const settings = ['env', '-C', directory, ...Object.entries(env).map(([name, value]) => `${name}=${value}`)]
  const [terminal, ...options] = terminalCommand()
  const child = spawn(terminal, [...options, ...settings, ...command], {
    cwd: directory,
    env: userEnvironment,
    detached: true,
    stdio: 'ignore',
  })
  await once(child, 'spawn')
  child.unref()
}

export async function resume({ state, shell }: Context, [item]: Item[]): Promise<void> {
  if (!item) return
  await openInTerminal(state.now.db, item.id)
  shell.notify({ text: `Opened “${item.label}” in a terminal.` })
}

/** Forks at a message, which may be a sub-agent's, or else takes the whole of the selected session. */
export async function fork({ changer }: Context, [item]: Item[], at?: string): Promise<void> {
  if (!item) return
  await changer.change('Forking', async (thread, request, options) => {
    const id = at === undefined ? item.id : await thread.run('sessionOfMessage', { store: request.store, id: at })
    const made = await thread.run('fork', { ...request, id: id ?? item.id, at }, options)
    // The fork is made either way, so its toast must stay, with its Undo.
    await openInTerminal(request.store, made.id).catch((error) => made.notes.push(describeError(error)))
    return made
  })
}
