// Records runs of the CLI as a terminal would show them, less what differs between machines and days.
import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { CLI } from '../support/cli.ts'
import { home, REPO } from '../support/home.ts'

/** The day after the fixtures were written. Each run starts a step after the one before. */
const FIRST_RUN = Date.parse('2027-01-03T12:00:00Z')
/** Well short of a minute, so that what the last command did is always "just now", however long a start takes. */
const STEP_MS = 40_000
const LINE_WIDTH = 200
const ITEMS_SHOWN = 3

/** What is known of the machine, of SQLite and of the size of a file. */
const UNSTEADY_FIELD = /^(machine|checks|sqlite|written|modified|.*[bB]ytes(Before|After)?|size)$/

function steadyText(text) {
  return text
    .replaceAll(home(), '<home>')
    .replaceAll(REPO, '<checkout>')
    .replace(/\.db-[0-9a-f]+/g, '.db-<key>')
    .replace(/(2027-01-03T\d\d[:-]\d\d)[:-]\d\d[.-]\d{3}Z/g, '$1')
    .replace(/^(Machine|SQLite|Set-up)\n(.+\n)+/gm, '$1\n  <of this machine>\n')
    .replace(/( *)\b\d[\d,.]* [kMGT]?B\b/g, (_, gap) => `${gap.slice(0, 2)}<size>`)
}

function steadyField(key, value) {
  if (UNSTEADY_FIELD.test(key) && value) return `<${typeof value}>`
  if (typeof value !== 'number') return value
  if (value >= FIRST_RUN && value < FIRST_RUN + 86_400_000) return '<now>'
  // A sum of costs depends, in its last digits, on the order of adding.
  return Number.isInteger(value) ? value : Number(value.toPrecision(10))
}

/** JSON with as much on a line as fits, and with long lists cut. The text form shows them whole. */
function compact(value, indent = '') {
  const flat = JSON.stringify(value)
  if (typeof value !== 'object' || flat.length <= LINE_WIDTH) return flat
  const inner = `${indent}  `
  const isList = Array.isArray(value)
  const items = isList
    ? value.slice(0, ITEMS_SHOWN).map((item) => compact(item, inner))
    : Object.entries(value).map(([key, item]) => `${key}: ${compact(item, inner)}`)
  if (isList && value.length > ITEMS_SHOWN) items.push(`… ${value.length - ITEMS_SHOWN} more`)
  const lines = []
  for (const item of items) {
    const joined = `${lines.at(-1)}, ${item}`
    if (lines.length > 0 && joined.length <= LINE_WIDTH && !joined.includes('\n')) lines[lines.length - 1] = joined
    else lines.push(item)
  }
  return `${isList ? '[' : '{'}\n${inner}${lines.join(`\n${inner}`)}\n${indent}${isList ? ']' : '}'}`
}

/** Runs each command in turn, and gives the record. A command is a list of words, or words with spaces between. */
export function record(commands) {
  const runs = commands.map((command, index) => {
    const args = Array.isArray(command) ? command : command.split(' ').filter(Boolean)
    const { status, stdout, stderr } = spawnSync(
      process.execPath,
      ['--import', join(import.meta.dirname, 'clock.mjs'), CLI, ...args],
      {
        cwd: home(),
        env: { ...process.env, TZ: 'UTC', LC_ALL: 'C.UTF-8', TEST_CLOCK: String(FIRST_RUN + index * STEP_MS) },
        encoding: 'utf8',
      },
    )
    const shown = args.includes('--json') && stdout ? `${compact(JSON.parse(stdout, steadyField))}\n` : stdout
    const notes = stderr.replace(/^(?=.)/gm, '[stderr] ')
    return steadyText(
      `$ ${['opencode-session', ...args].join(' ')}\n${shown}${notes}${status === 0 ? '' : `[exit ${status}]\n`}`,
    )
  })
  return runs.join('\n')
}
