// Like every .mjs file here, this is plain JavaScript because it must run on Node 20, before anything is installed.
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'

/** @param {string} name */
export function programsOnPath(name) {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean)
  return folders.map((folder) => join(folder, name)).filter((path) => existsSync(path))
}

/** A command as it would be typed into a shell. @param {string[]} command */
export function commandLine(command) {
  return command.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ')
}

/** @param {string[]} command */
export function asRoot(command) {
  return process.getuid?.() === 0 ? command : ['sudo', ...command]
}

/**
 * Runs one step of the set-up, showing its output only if it fails.
 * @param {string[]} command
 * @param {{ cwd?: string, env?: NodeJS.ProcessEnv, interactive?: boolean }} [options]
 */
export function runStep(command, { cwd, env, interactive = false } = {}) {
  const [program = '', ...args] = command
  const { status, error, stdout, stderr } = spawnSync(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: interactive ? ['inherit', 2, 2] : ['ignore', 'pipe', 'pipe'],
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  })
  if (status === 0) return
  if (error) throw new Error(`Cannot run ${program}; install it and try again.`, { cause: error })
  const ending = `${stdout ?? ''}${stderr ?? ''}`.trim().split('\n').slice(-25).join('\n')
  throw new Error(`${ending}\nThis failed: ${commandLine(command)}`.trim())
}

/**
 * Install scripts stay off: node-gtk's would build for the Node that runs npm, which need not be the window's.
 * @param {string} folder
 * @param {string[]} args
 */
export function npmInstall(folder, ...args) {
  const flags = ['--ignore-scripts', '--no-save', '--no-audit', '--no-fund', '--global=false', '--include=optional']
  // A Node that is not on PATH has its npm beside it.
  const env = { PATH: [process.env.PATH, dirname(process.execPath)].join(delimiter) }
  runStep(['npm', 'install', '--prefix', folder, ...flags, ...args], { cwd: folder, env })
}
