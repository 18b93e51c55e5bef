import { describeError } from '../../src/support/errors.ts'
import { printable } from '../../src/support/text.ts'

/**
 * The core's notes name the CLI's commands and options. These are what the window calls them. They only change how a
 * message reads, never what happens, and a test holds them against the core's source.
 */
export const NAMES: [RegExp, string][] = [
  [/(?<=; )--mask(?= leaves)/, '“Save without secrets”'],
  [/opencode-session repair\b/g, '“Check and repair”'],
  [/\bbackup --verify\b/g, '“Back up” with “Verify”'],
  [/opencode-session move(?= attaches)/, '“Move”'],
  [/opencode-session undelete \S+/, '“Restore”, in the trash,'],
  [/opencode-session reclaim; with --events, that also drops/, '“Reclaim disk space”, which can also drop'],
  [/(?<=which )reclaim --drop-backup(?= does)/, 'dropping the old file'],
  // Here the choices of a reclaim are boxes to tick.
  [/, unless you choose \S+(?=\.)/, ''],
  [/\breclaim --drop-backup\b/g, '“Reclaim disk space”'],
  [/\brecover one by its id\b/, 'select one and choose “Recover”'],
  [/\bwith --db FILE\b/, 'after “Switch store”'],
  [/opencode-session recover --all --from (.+) --as-of (.+)/, '“Browse a backup” on $1, as of $2'],
  [/\bbackup --to DIR --keep 0d\b/, '“Back up”, keeping 0 days,'],
  [/(?:opencode-session )?\bbackup --to(?: DIR)?\b/g, '“Back up”'],
  [/(?<=prune the version with )--keep/, '“Back up”'],
  [/(?<=start it again), or use opencode-session with --force/, ''],
  // The window cannot recover from a store that lies just anywhere.
  [/(?<!opencode-session )\brecover (?:--all )?--from\b/, 'the command opencode-session $&'],
  [/\bsee them with stranded --from\b/, 'see them under Stranded'],
  [/\bread it with stranded ID --from DIR, or recover/, 'recover'],
  [
    /\bpoint --db or OPENCODE_DB at (?:a file such as opencode\.db|OpenCode's store|its store|one)/,
    'choose another with “Switch store”',
  ],
  [/; opencode-session \S+(?: --all)? lists (?:them|the exact ids|the folders that are missing)/, ''],
  [/opencode-session doctor --deep\b/, '“Check and repair”'],
  [/opencode-session usage --by \w+ lists them all/, 'Activity shows any span of time'],
  [/\bredact it without --session\b/, 'redact it in every session'],
]

const renamed = (words: string): string => NAMES.reduce((said, [cli, name]) => said.replace(cli, name), words)

/** What stands in quotes is the user's own, such as a title, and stays as it is. */
export function inWindowWords(text: string): string {
  return text
    .split(/("[^"]*")/)
    .map((stretch, index) => (index % 2 === 0 ? renamed(stretch) : stretch))
    .join('')
}

/** A failure, ready to be shown in the window. */
export const failureText = (error: unknown): string => printable(inWindowWords(describeError(error)))
