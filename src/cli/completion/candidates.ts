// What can follow on a command line, worked out from the commands' own declarations.

import type { State } from '../../model/filter.ts'
import { locateStore } from '../../opencode/locate.ts'
import { listSessions } from '../../opencode/sessions/listing.ts'
import { withStore } from '../../opencode/store.ts'
import { listTrash } from '../../state/trash.ts'
import { util } from '../../support/builtins.ts'
import { chooseCommand } from '../arguments.ts'
import { COMMON_OPTIONS, type Command, type Option, type Options, parserOptions, takesValue } from '../command.ts'
import { COMMAND_NAMES, loadCommand } from '../commands.ts'

export interface CompletionWord {
  word: string
  description: string
}

/** Paths are left to the shell. */
export type Completion = CompletionWord[] | 'files' | 'folders'

const ID_PREFIX = 'ses_'
const MOST_SESSIONS = 50

/** Which sessions a command can act on, where that is not all of those in the store. */
const TARGETS: Record<string, State | 'trash' | 'elsewhere'> = {
  archive: 'working',
  restore: 'archived',
  undelete: 'trash',
  recover: 'elsewhere',
}

export async function complete(before: string[], current: string): Promise<Completion> {
  const found = await candidates(before, current)
  return typeof found === 'string' ? found : found.filter(({ word }) => word.startsWith(current))
}

async function candidates(before: string[], current: string): Promise<Completion> {
  const { name, rest } = chooseCommand(before)
  const command = await loadCommand(name ?? 'list')
  const options: Options = { ...command.options, ...COMMON_OPTIONS }
  const { values, positionals } = util.parseArgs({ args: rest, options: parserOptions(options), strict: false })
  const sessions = (commandName = '') =>
    sessionCandidates(typeof values.db === 'string' ? values.db : undefined, TARGETS[commandName] ?? 'all', current)

  const option = optionNamed(options, before.at(-1))
  if (option && takesValue(option)) {
    if (option.value === 'ID') return sessions()
    if (option.value === 'FILE') return 'files'
    if (/^(DIR|OLD|NEW)\b/.test(option.value ?? '')) return 'folders'
    return (option.choices ?? []).map((word) => ({ word, description: '' }))
  }
  if (current.startsWith('-')) {
    return Object.entries(options).map(([long, { help }]) => ({ word: `--${long}`, description: help }))
  }
  if (name === undefined) return current.startsWith('ses') ? sessions() : commandCandidates(current)
  return takesId(command, positionals.length) ? sessions(name) : []
}

function optionNamed(options: Options, word: string | undefined): Option | undefined {
  return Object.entries(options).find(([long, { short }]) => word === `--${long}` || word === `-${short}`)?.[1]
}

function takesId({ usage }: Command, position: number): boolean {
  const pattern = position === 0 ? /^\S+ \[?ID\b/ : /^\S+ \[?ID\.\.\./
  return usage.some((form) => pattern.test(form))
}

function commandCandidates(prefix: string): Promise<CompletionWord[]> {
  const names = COMMAND_NAMES.filter((name) => name.startsWith(prefix))
  return Promise.all(names.map(async (word) => ({ word, description: (await loadCommand(word)).summary })))
}

/** The most recent ones. Sub-agents are many, so they are offered only once part of an id has been typed. */
async function sessionCandidates(db: string | undefined, target: (typeof TARGETS)[string], prefix: string) {
  if (target === 'elsewhere') return []
  const narrowed = prefix.length > ID_PREFIX.length
  const sessions = await withStore(locateStore(db), (store): { id: string; label: string }[] =>
    target === 'trash'
      ? listTrash(store)
      : listSessions(store, {
          state: target,
          limit: MOST_SESSIONS,
          subagents: narrowed,
          idPrefix: narrowed ? prefix : undefined,
        }).sessions,
  )
  // An id goes onto the command line unquoted.
  return sessions.filter(({ id }) => /^[\w-]+$/.test(id)).map(({ id, label }) => ({ word: id, description: label }))
}
