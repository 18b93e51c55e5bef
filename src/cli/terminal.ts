import { fs, util } from '../support/builtins.ts'
import { errorCode } from '../support/errors.ts'
import { formatCount } from '../support/format.ts'
import { type Task, throttled } from '../support/task.ts'
import { printable } from '../support/text.ts'

export const STDIN = 0
export const STDOUT = 1
export const STDERR = 2

export function isTerminal(descriptor: number): boolean {
  return fs.fstatSync(descriptor).isCharacterDevice() && process.getBuiltinModule('node:tty').isatty(descriptor)
}

let isUnread = false

/** Ends a command quietly. */
export class ReaderGone extends Error {}

/** For output that goes on and on. Other commands run to their end, and so to their exit status, though no one reads. */
export function stopIfUnread(): void {
  if (isUnread) throw new ReaderGone()
}

/** Waits for a slow reader, where `process.stdout` would queue the whole output in memory. */
export function write(descriptor: number, content: string | Uint8Array): void {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content
  for (let written = 0; written < bytes.length; ) {
    try {
      written += fs.writeSync(descriptor, bytes, written)
    } catch (error) {
      const isGone = errorCode(error) === 'EPIPE' || errorCode(error) === 'ECONNRESET'
      isUnread ||= isGone && descriptor === STDOUT
      if (isGone) return
      if (errorCode(error) !== 'EAGAIN') throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1)
    }
  }
}

let showingProgress = false

export function clearProgress(): void {
  if (showingProgress) write(STDERR, '\r\x1b[K')
  showingProgress = false
}

/** A line on stdout, as it is: pass stored text through `printable` or `oneLine` first. */
export function print(line: string): void {
  clearProgress()
  write(STDOUT, `${line}\n`)
}

/** `JSON.stringify` leaves these as they are, and a terminal would obey them. */
const UNESCAPED_CONTROLS = /[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g

export function printJson(json: string): void {
  print(json.replace(UNESCAPED_CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`))
}

/** A line on stderr. */
export function warn(line: string): void {
  clearProgress()
  write(STDERR, `${printable(line)}\n`)
}

export function terminalTask(): Task {
  return {
    emit() {},
    progress: throttled(({ label, done, total }) => {
      if (!isTerminal(STDERR)) return
      const share = total > 0 ? ` ${Math.floor((100 * done) / total)}% of ${formatCount(total)}` : ''
      write(STDERR, `\r\x1b[K${printable(label)}…${share}`)
      showingProgress = true
    }),
  }
}

/** Plain in a pipe or a file, and where the user has turned colours off. */
export function styled(style: 'bold' | 'dim' | 'inverse', text: string): string {
  return util.styleText(style, text)
}

/** Unlimited in a pipe or a file. */
export function terminalWidth(): number {
  return (isTerminal(STDOUT) && process.stdout.columns) || Infinity
}
