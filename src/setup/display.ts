// OpenCode's background service keeps the display of whoever started it, or none. This finds the one in use now.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs'
import { resolve } from 'node:path'

type Environment = Record<string, string | undefined>

/** Either the variables with which a window reaches the user, or why none can. */
export type Display = { variables: Environment } | { missing: 'ssh' | 'none' }

interface Client {
  environment: Environment
  /** When a key was last pressed in its terminal; zero without one. */
  lastInput: number
}

const DESKTOP_VARIABLES = [
  'DISPLAY',
  'WAYLAND_DISPLAY',
  'XAUTHORITY',
  'XDG_RUNTIME_DIR',
  'XDG_CURRENT_DESKTOP',
  'XDG_SESSION_TYPE',
  'DBUS_SESSION_BUS_ADDRESS',
  'HYPRLAND_INSTANCE_SIGNATURE',
  'SWAYSOCK',
  'GDK_BACKEND',
  'GDK_SCALE',
]

/** Linux updates a terminal's access time only every eight seconds. */
const JUST_TYPED_MS = 20_000

export function findDisplay(): Display {
  const clients = openCodeClients().sort((a, b) => b.lastInput - a.lastInput)
  const typist = clients.find(({ lastInput }) => Date.now() - lastInput < JUST_TYPED_MS)?.environment
  if (typist && hasDisplay(typist)) return desktopOf(typist)
  // A window on the machine's own screen would be of no use to someone who is not there.
  if (typist?.SSH_CONNECTION) return { missing: 'ssh' }

  const known = [process.env, ...clients.map(({ environment }) => environment)].find(hasDisplay)
  if (known) return desktopOf(known)
  if (process.env.SSH_CONNECTION) return { missing: 'ssh' }

  const session = loginSessionEnvironment()
  return hasDisplay(session) ? desktopOf(session) : { missing: 'none' }
}

function desktopOf(environment: Environment): Display {
  return { variables: Object.fromEntries(DESKTOP_VARIABLES.map((name) => [name, environment[name]])) }
}

/** Whether it names a display that still exists. One on another machine is taken on trust. */
function hasDisplay({ DISPLAY, WAYLAND_DISPLAY, XDG_RUNTIME_DIR = '/' }: Environment): boolean {
  if (WAYLAND_DISPLAY && existsSync(resolve(XDG_RUNTIME_DIR, WAYLAND_DISPLAY))) return true
  const local = /^:(\d+)/.exec(DISPLAY ?? '')
  return local ? existsSync(`/tmp/.X11-unix/X${local[1]}`) : Boolean(DISPLAY)
}

function parseEnvironment(entries: string[]): Environment {
  return Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)))
}

/** The OpenCode programs that share our home folder. Only Linux can tell; elsewhere our own environment must do. */
function openCodeClients(): Client[] {
  const processes = existsSync('/proc/self/environ') ? readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : []
  return processes.flatMap((pid) => {
    try {
      if (!/^opencode(?!-session)/i.test(readFileSync(`/proc/${pid}/comm`, 'utf8'))) return []
      const environment = parseEnvironment(readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0'))
      if (environment.HOME !== process.env.HOME) return []
      const input = `/proc/${pid}/fd/0`
      return [{ environment, lastInput: /^\/dev\/(pts|tty)/.test(readlinkSync(input)) ? statSync(input).atimeMs : 0 }]
    } catch {
      // It has ended, or is another user's.
      return []
    }
  })
}

/** Desktops publish their display to systemd, for the sake of services such as OpenCode's. */
function loginSessionEnvironment(): Environment {
  if (!process.env.XDG_RUNTIME_DIR) return {}
  const { stdout } = spawnSync('systemctl', ['--user', 'show-environment'], { encoding: 'utf8', timeout: 2000 })
  return parseEnvironment(stdout?.split('\n') ?? [])
}
