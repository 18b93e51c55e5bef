import { formatBytes, plural } from '../../support/format.ts'
import { withTilde } from '../../support/paths.ts'
import { totalBytes } from '../../support/private-files.ts'
import { chart, document, numeric, section, table } from '../document/blocks.ts'
import type { Block, ReportDocument } from '../document/document.ts'
import { DISK_CAUSES } from './causes.ts'
import type { CauseSize, DiskReport } from './disk.ts'

const totalOf = (causes: CauseSize[]): string => formatBytes(totalBytes(causes))

function causeTable(causes: CauseSize[]): Block {
  const rows = causes.map(({ cause, bytes, how }) => [DISK_CAUSES[cause].label, formatBytes(bytes), how])
  return table(['Cause', ...numeric('Size'), 'Can it be reclaimed?'], rows)
}

export function diskDocument({ path, causes, projects, sessions }: DiskReport): ReportDocument {
  const present = causes.filter(({ bytes }) => bytes > 0)
  const inside = present.filter(({ inStore }) => inStore)
  const beside = present.filter(({ inStore }) => !inStore)
  const bars = inside.map(({ cause, bytes }) => ({
    label: DISK_CAUSES[cause].label,
    value: bytes,
    text: formatBytes(bytes),
  }))
  return document(`Disk use of ${withTilde(path)}`, [
    section('Disk, in the store', [chart('By cause', 'bars', bars), causeTable(inside)], totalOf(inside)),
    section('Disk, beside the store', [causeTable(beside)], totalOf(beside)),
    section(
      'Disk, by project',
      [
        table(
          [...numeric('Size'), 'Project'],
          projects.map(({ directory, bytes }) => [formatBytes(bytes), withTilde(directory)]),
        ),
      ],
      plural(projects.length, 'project'),
    ),
    section(
      'Disk, by session',
      [
        table(
          ['ID', ...numeric('Size'), 'Title'],
          sessions.map(({ id, bytes, label }) => [id, formatBytes(bytes), label]),
        ),
      ],
      'the largest, with their sub-agents, indexes and events',
    ),
  ])
}
