/** The core's notes name the CLI's commands and options. These are what the window calls them. */
const NAMES: [RegExp, string][] = [
  [/(?<=; )--mask(?= leaves)/, '“Save without secrets”'],
  [/opencode-session repair\b/g, '“Check and repair”'],
  [/\bbackup --verify\b/g, '“Back up” with “Verify”'],
  [/\bbackup --to(?: DIR)?\b/g, '“Back up”'],
  [/(?<=prune the version with )--keep/, '“Back up”'],
]

export function inWindowWords(text: string): string {
  return NAMES.reduce((said, [cli, name]) => said.replace(cli, name), text)
}
