import type { Cause } from '../../opencode/rows/removals.ts'
import { formatBytes, plural } from '../../support/format.ts'

type Choices = Partial<Record<keyof typeof CHOICES, boolean>>

interface Findings {
  worthwhile: boolean
  rebuilds: boolean
  beforeBytes: number
  savedBytes: number
  /** Free pages and the write-ahead log. */
  looseBytes: number
  bytes: Record<Cause, number>
  stranded: number
}

const CHOICES = {
  events: {
    name: 'the event log',
    flag: '--events',
    loss: 'API clients can no longer replay past events, and OpenCode 1 cannot move these sessions to a remote workspace.',
  },
  v1Tables: {
    name: 'the old v1 copies of migrated sessions',
    flag: '--v1-tables',
    loss: 'OpenCode 1 will no longer show them or update their share links, and whatever the migration left behind is gone.',
  },
}

/** A reclaim's plan in words. The first line says whether there is anything to do. */
export function planLines(chosen: Choices, findings: Findings): string[] {
  const { worthwhile, rebuilds, beforeBytes, savedBytes, looseBytes, bytes, stranded } = findings
  return [
    rebuilds
      ? `This rebuilds the store, from ${formatBytes(beforeBytes)} to about ${formatBytes(beforeBytes - savedBytes)}. The old file is kept until you drop it.`
      : worthwhile
        ? 'This clears dead files beside the store, which itself stays as it is.'
        : 'There is nothing to reclaim.',
    looseBytes > 0 && `Goes: free pages and the write-ahead log, ${formatBytes(looseBytes)}.`,
    bytes.leftovers > 0 &&
      `Goes: rows of sessions that no longer exist, and unused images, ${formatBytes(bytes.leftovers)}.`,
    ...choiceLines(chosen, bytes),
    stranded > 0 && `Stays: ${plural(stranded, 'stranded session')} in the v1 tables.`,
  ].filter((line) => line !== false)
}

function choiceLines(chosen: Choices, bytes: Record<Cause, number>): string[] {
  return (['events', 'v1Tables'] as const)
    .filter((cause) => bytes[cause] > 0)
    .map((cause) => {
      const { name, flag, loss } = CHOICES[cause]
      const what = `${name}, ${formatBytes(bytes[cause])}`
      return chosen[cause] ? `Goes: ${what}. ${loss}` : `Stays: ${what}, unless you choose ${flag}.`
    })
}
