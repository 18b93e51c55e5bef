// What the commands that write files have in common.

import type { Generation } from '../model/session.ts'
import { describeFormat } from '../opencode/describe.ts'
import { findSession } from '../opencode/sessions/lookup.ts'
import { withStore } from '../opencode/store.ts'
import { withTilde } from '../support/paths.ts'
import type { Task } from '../support/task.ts'
import { printable } from '../support/text.ts'
import type { Saved, SaveRequest } from '../transcript/saved.ts'
import type { Invocation, Options } from './command.ts'
import { cancelOnSignal } from './signals.ts'
import { warn } from './terminal.ts'

export const MASK_OPTION = {
  mask: { help: "Leave out keys, tokens and passwords, and shorten your home folder's path" },
} as const satisfies Options

export const STRANDED_OPTIONS = {
  stranded: { help: 'Take the stranded session with this id, not the one in the store in use' },
  from: { value: 'FILE', help: 'Take the stranded session that is in this store' },
} as const satisfies Options

/** Where to read the sessions named, and the generation of the store in use. */
export async function sessionSource({ store, args: ids, options }: Invocation<typeof STRANDED_OPTIONS>): Promise<{
  source: Pick<SaveRequest, 'store' | 'generation'>
  inUse: Generation
}> {
  const { inUse, missing } = await withStore(store, (opened) => ({
    inUse: describeFormat(opened).generation,
    missing: ids.filter((id) => !findSession(opened, id)),
  }))
  const asked = options.stranded || options.from !== undefined
  if (!asked && (missing.length === 0 || missing.length < ids.length)) return { source: { store }, inUse }

  const { locateStranded } = await import('../maintenance/recovery/stranded.ts')
  try {
    const source = await locateStranded({ store, ids, from: options.from })
    if (!asked)
      warn(`The store in use does not show that, so it is read from where it is stranded, ${withTilde(source.store)}.`)
    return { source, inUse }
  } catch (error) {
    if (asked) throw error
    // The writer then refuses the id as any other command would.
    return { source: { store }, inUse }
  }
}

/** Runs a writer and prints its result. A signal cancels it, so that it clears away what it had begun. */
export async function saveAndReport(
  { task, output }: Pick<Invocation, 'task' | 'output'>,
  save: (task: Task) => Promise<Saved>,
): Promise<void> {
  const interruptible = cancelOnSignal(task)
  try {
    const saved = await save(interruptible.task)
    output(saved, () => printable(saved.summary))
    for (const note of saved.notes) warn(note)
  } catch (error) {
    if (!interruptible.exitCode()) throw error
    warn('Cancelled; no unfinished file was left.')
    process.exitCode = interruptible.exitCode()
  }
}
