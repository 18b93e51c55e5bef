import { nameOf } from '../model/naming.ts'
import type { ListedSecret } from '../secrets/distinct.ts'
import { formatCount, plural } from '../support/format.ts'
import { withTilde } from '../support/paths.ts'
import { oneLine } from '../support/text.ts'
import { alignColumns } from './table.ts'

const HOLDERS_SHOWN = 3

/** A row for each secret, and under it what holds it. */
export function secretsTable(secrets: readonly ListedSecret[], { withHolders = true } = {}): string[] {
  const [header = '', ...rows] = alignColumns(
    [
      ['HANDLE', 'KIND', 'SECRET', 'HOW SURE', 'TIMES', 'SENT TO', 'IN'],
      ...secrets.map(({ handle, kind, preview, confidence, occurrences, providers, places }) => [
        handle,
        kind,
        preview,
        confidence,
        formatCount(occurrences),
        oneLine(providers.join(', ')) || '-',
        places.join(', '),
      ]),
    ],
    [4],
  )
  return [header, ...secrets.flatMap((secret, index) => [rows[index] ?? '', ...(withHolders ? holders(secret) : [])])]
}

function holders({ sessions, files }: ListedSecret): string[] {
  const all = [...sessions.map(nameOf), ...files.map((path) => oneLine(withTilde(path)))]
  const rest =
    all.length > HOLDERS_SHOWN ? [`and ${plural(all.length - HOLDERS_SHOWN, 'other')}, which --json lists`] : []
  return [...all.slice(0, HOLDERS_SHOWN), ...rest].map((line) => `    ${line}`)
}
