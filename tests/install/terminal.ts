// A real terminal, in a tmux server of its own.
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { home } from '../support/home.ts'
import type { Env } from '../support/host-process.ts'

let terminals = 0

export function openTerminal(command: string[], env: Env = {}) {
  const socket = join(home(), `tmux-${terminals++}`)
  const options = {
    cwd: home(),
    env: { ...process.env, LANG: 'C.UTF-8', TMUX: undefined, ...env },
    encoding: 'utf8',
  } as const
  const tmux = (...args: string[]) => execFileSync('tmux', ['-u', '-S', socket, '-f', '/dev/null', ...args], options)
  tmux('new-session', '-d', '-x', '200', '-y', '60', ...command, ';', 'set', 'remain-on-exit', 'on')
  onTestFinished(() => void tmux('kill-server'))
  return {
    type: (text: string) => void tmux('send-keys', '-l', '--', text),
    press: (...keys: string[]) => void tmux('send-keys', ...keys),
    screen: () => tmux('capture-pane', '-p', '-J', '-S', '-').trimEnd(),
  }
}
