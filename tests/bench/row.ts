// What a file in rows/ exports, and how its rows are judged and printed.
import type { Host, HostOptions } from '../support/host.ts'
import type { GeneratedStore, Size, StoreName } from './generate.ts'
import type { Measured } from './measure.ts'

/** Each group runs once for each store, in a process and a home folder of its own. */
export interface RowGroup {
  /** The stores of a default run. */
  stores: StoreName[]
  run(bench: Bench): Promise<void>
}

export interface Bench {
  /** Shared between runs, so never to be written to. */
  store: GeneratedStore
  size: Size
  /** A folder that is removed afterwards. */
  scratch: string
  /** The path of this group's own copy of the store, made on first use. */
  copy(): string
  /** Real OpenCode on that copy, in its busiest project, stopped afterwards. It has another home than we do. */
  host(options?: Partial<HostOptions>): Promise<Host>
  /** The command that runs `opencode-session`. */
  cli(...args: string[]): string[]
  report(row: Row): void
}

export interface Row {
  work: string
  baseline?: Measured & { name: string }
  ours: Measured
  /** Every limit given must hold. A row without a target is only shown. */
  target?: { timesFaster?: number; timesAsLong?: number; underMs?: number; underMb?: number }
  /** A further figure, or a target of another kind with whether it is met. */
  note?: { text: string; met?: boolean }
}

function conditions({ baseline, ours, target = {}, note }: Row): { text: string; met?: boolean }[] {
  const speedUp = (baseline?.ms ?? Number.NaN) / ours.ms
  const { timesFaster, timesAsLong, underMs, underMb } = target
  return [
    timesFaster && { text: `${timesFaster}x faster`, met: speedUp >= timesFaster },
    timesAsLong && { text: `at most ${timesAsLong}x`, met: 1 / speedUp <= timesAsLong },
    underMs && { text: `under ${underMs} ms`, met: ours.ms < underMs },
    underMb && { text: `under ${underMb} MB`, met: (ours.peakMb ?? Number.NaN) < underMb },
    note,
  ].filter((condition) => !!condition)
}

export function isMissed(row: Row): boolean {
  return conditions(row).some(({ met }) => met === false)
}

const figure = (value: number) => String(Number(value.toPrecision(3)))

function measured({ ms, peakMb }: Measured): string {
  const time = ms < 1000 ? `${figure(ms)} ms` : `${figure(ms / 1000)} s`
  return peakMb === undefined ? time : `${time}, ${Math.round(peakMb)} MB`
}

function ratio({ baseline, ours }: Row): string {
  if (!baseline) return ''
  return ours.ms < baseline.ms
    ? `${figure(baseline.ms / ours.ms)}x faster`
    : `${figure(ours.ms / baseline.ms)}x as long`
}

const COLUMNS = { Store: 8, Work: 36, Baseline: 42, Ours: 16, Ratio: 14, Target: 26, Met: 3 }

function line(cells: string[]): string {
  const widths = Object.values(COLUMNS)
  return `| ${cells.map((cell, index) => cell.padEnd(widths[index]!)).join(' | ')} |`
}

/** The table is Markdown, ready for the docs. */
export const HEADER = [Object.keys(COLUMNS), Object.values(COLUMNS).map((width) => '-'.repeat(width))]
  .map(line)
  .join('\n')

export function formatRow(store: StoreName, row: Row): string {
  const all = conditions(row)
  const verdict = all.some(({ met }) => met !== undefined) ? 'yes' : ''
  return line([
    store,
    row.work,
    row.baseline ? `${row.baseline.name}: ${measured(row.baseline)}` : '',
    measured(row.ours),
    ratio(row),
    all.map(({ text }) => text).join(', '),
    isMissed(row) ? 'NO' : verdict,
  ])
}
