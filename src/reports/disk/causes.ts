interface About {
  label: string
  inStore: boolean
  /** Whether it can go while every conversation stays. */
  reclaimable: boolean
  how: string
}

const content = (label: string): About => ({
  label,
  inStore: true,
  reclaimable: false,
  how: 'No: delete sessions, empty the trash, then reclaim',
})

const spare = (label: string, command: string): About => ({
  label,
  inStore: true,
  reclaimable: true,
  how: `Yes: ${command}`,
})

const beside = (label: string, reclaimable: boolean, how: string): About => ({
  label,
  inStore: false,
  reclaimable,
  how,
})

export const DISK_CAUSES = {
  conversation: content('Conversation'),
  toolOutput: content('Tool output'),
  images: content('Images and attachments'),
  diffs: content('Diffs and revert data'),
  events: spare('Event log', 'reclaim --events'),
  v1Tables: spare('v1 tables left by the migration', 'reclaim --v1-tables, which keeps stranded sessions'),
  leftovers: spare('Rows of sessions that no longer exist', 'reclaim'),
  freePages: spare('Free pages', 'reclaim'),
  wal: spare('Write-ahead log', 'reclaim'),
  other: { ...content('Other tables'), how: 'No: projects, settings and accounts' },
  hostToolOutput: beside(
    "OpenCode's tool output",
    true,
    'In part: reclaim clears that of sessions which no longer exist',
  ),
  hostSnapshots: beside(
    "OpenCode's file snapshots",
    true,
    'In part: reclaim clears abandoned packs, and projects without sessions',
  ),
  trash: beside('Our trash and undo history', true, 'The trash: trash --empty'),
  snapshots: beside('Our snapshots', true, 'By hand: stores lists them'),
  backups: beside('Old files kept by reclaim', true, 'Yes: reclaim --drop-backup'),
  index: beside('Our search index and caches', true, 'By hand: they are rebuilt when needed'),
} satisfies Record<string, About>

export type DiskCause = keyof typeof DISK_CAUSES
