/** The core's notes name the CLI's commands and options. These are what the window calls them. */
const NAMES: [RegExp, string][] = [
  [/(?<=; )--mask(?= leaves)/, '“Save without secrets”'],
  [/opencode-session repair\b/g, '“Check and repair”'],
  [/\bbackup --verify\b/g, '“Back up” with “Verify”'],
  [/opencode-session move(?= attaches)/, '“Move”'],
  [/opencode-session undelete \S+/, '“Restore”, in the trash,'],
  [/opencode-session reclaim; with --events, that also drops/, '“Reclaim disk space”, which can also drop'],
  [/\breclaim --drop-backup\b/g, '“Reclaim disk space”'],
  [/\brecover one by its id\b/, 'select one and choose “Recover”'],
  [/\bwith --db FILE\b/, 'after “Switch store”'],
  [/opencode-session recover --all --from (.+) --as-of (.+)/, '“Browse a backup” on $1, as of $2'],
  [/\bbackup --to DIR --keep 0d\b/, '“Back up”, keeping 0 days,'],
  [/\bbackup --to(?: DIR)?\b/g, '“Back up”'],
  [/(?<=prune the version with )--keep/, '“Back up”'],
]

export function inWindowWords(text: string): string {
  return NAMES.reduce((said, [cli, name]) => said.replace(cli, name), text)
}
