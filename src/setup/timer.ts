// The systemd user timer that backs sessions up every day.
import { spawnSync } from 'node:child_process'
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { configHome } from '../support/paths.ts'
import { CLI_PROGRAM } from './package.mjs'

const UNIT = 'opencode-session-backup'
/** A service does not get the variables of a login shell, and these say where the store and our state are. */
const PASSED_ON = /^(XDG_(DATA|STATE|CACHE)_HOME|OPENCODE_DB|OPENCODE_SESSION_\w+_DIR)$/

const unitFolder = (): string => join(configHome(), 'systemd', 'user')
export const timerFile = (): string => join(unitFolder(), `${UNIT}.timer`)

/** One word of a unit's line. */
const word = (text: string): string => JSON.stringify(text).replaceAll('%', '%%')

/** An upgrade may remove the Node that runs now, so the one on the service's PATH will do too. */
const START = 'PATH="$PATH:$1"; shift; exec node "$@"'

function serviceText(folder: string, store?: string): string {
  const command = [
    START,
    'sh',
    dirname(process.execPath),
    CLI_PROGRAM,
    'backup',
    '--to',
    folder,
    ...(store ? ['--db', store] : []),
  ]
  const variables = Object.entries(process.env).filter(([name]) => PASSED_ON.test(name))
  return [
    '[Unit]',
    'Description=Back up OpenCode sessions',
    '',
    '[Service]',
    'Type=oneshot',
    ...variables.map(([name, value]) => `Environment=${word(`${name}=${value}`)}`),
    `ExecStart=/bin/sh -c ${command.map((one) => word(one).replaceAll('$', '$$$$')).join(' ')}`,
    'Nice=10',
    'IOSchedulingClass=idle',
    '',
  ].join('\n')
}

const TIMER = `[Unit]
Description=Back up OpenCode sessions every day

[Timer]
OnCalendar=daily
Persistent=true

[Install]
WantedBy=timers.target
`

/** Without `store`, it backs up the one that OpenCode uses. */
export function addTimer(folder: string, store?: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  // The link is what `systemctl enable` makes. It starts the timer at the next login if systemd cannot be reached now.
  const link = join(unitFolder(), 'timers.target.wants', `${UNIT}.timer`)
  mkdirSync(dirname(link), { recursive: true })
  writeFileSync(join(unitFolder(), `${UNIT}.service`), serviceText(folder, store))
  writeFileSync(timerFile(), TIMER)
  rmSync(link, { force: true })
  symlinkSync(timerFile(), link)
  for (const order of [['daemon-reload'], ['start', `${UNIT}.timer`]]) spawnSync('systemctl', ['--user', ...order])
}
