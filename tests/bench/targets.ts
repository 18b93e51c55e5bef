// The kinds of target that a row can have, and the table that the rows make.
import type { Measured } from './measure.ts'

export interface Baseline extends Measured {
  name: string
}

export interface Verdict {
  baseline?: string
  target: string
  figure: string
  met: boolean
}

export type Target = (ours: Partial<Measured>) => Verdict

const figure = (value: number) => String(Number(value.toPrecision(3)))
const time = (ms: number) => (ms < 1000 ? `${figure(ms)} ms` : `${figure(ms / 1000)} s`)

export const faster =
  (times: number, baseline: Baseline): Target =>
  ({ ms = Number.NaN }) => ({
    baseline: baseline.name,
    target: `${times}x faster`,
    figure: `${time(ms)}, ${figure(baseline.ms / ms)}x faster`,
    met: baseline.ms / ms >= times,
  })

export const atMost =
  (times: number, baseline: Baseline, unit = 'x'): Target =>
  ({ ms = Number.NaN }) => ({
    baseline: baseline.name,
    target: `at most ${times}${unit}`,
    figure: `${time(ms)}, ${figure(ms / baseline.ms)}${unit}`,
    met: ms / baseline.ms <= times,
  })

export const under =
  (limit: number): Target =>
  ({ ms = Number.NaN }) => ({ target: `under ${limit} ms`, figure: time(ms), met: ms < limit })

export const underMb =
  (limit: number): Target =>
  ({ peakMb = Number.NaN }) => ({
    target: `under ${limit} MB`,
    figure: `${Math.round(peakMb)} MB`,
    met: peakMb < limit,
  })

export const shareOfStore =
  (percent: number, share: number): Target =>
  () => ({ target: `${percent}% of the store`, figure: `${figure(100 * share)}%`, met: 100 * share <= percent })

/** The verdicts of each row, by the name of its work. */
export type Results = Map<string, Verdict[]>

/** Markdown, with a column for each store. A missed target is in bold. */
export function table(columns: Map<string, Results>): string {
  const all = [...columns.values()]
  const rows = [...new Map(all.flatMap((results) => [...results]))].map(([work, verdicts]) => [
    work,
    verdicts.find(({ baseline }) => baseline)?.baseline ?? '',
    verdicts.map(({ target }) => target).join('; '),
    ...all.map(
      (results) =>
        results
          .get(work)
          ?.map(({ figure, met }) => (met ? figure : `**${figure}**`))
          .join('; ') ?? '**failed**',
    ),
  ])
  const header = ['Work', 'Baseline', 'Target', ...columns.keys()]
  const widths = header.map((_, column) => Math.max(3, ...[header, ...rows].map((cells) => cells[column]!.length)))
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`)
    .join('\n')
}
