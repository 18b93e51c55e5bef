// What the commands that change a store have in common.
import type { ChangeRequest, ChangeResult, SessionsRequest } from '../changes/workspace/workspace.ts'
import { requireSession } from '../opencode/sessions/lookup.ts'
import { openStore } from '../opencode/store.ts'
import { Cancelled } from '../support/errors.ts'
import type { Task } from '../support/task.ts'
import type { Invocation, Options } from './command.ts'
import { cancelOnSignal } from './signals.ts'
import { warn } from './terminal.ts'

export const GUARD_OPTIONS = {
  current: { value: 'ID', help: 'Protect this session as the current one' },
  force: { help: 'Go ahead on a session that a crashed OpenCode left marked as running' },
} as const satisfies Options

export const DRY_RUN_OPTION = { 'dry-run': { help: 'Only show what it would do' } } as const satisfies Options

export const ONE_OR_MORE: [number, number] = [1, Infinity]

/** A mistyped `--current` would protect nothing, so it is refused. */
export function guardedRequest({
  store,
  options: { current, force },
}: Invocation<typeof GUARD_OPTIONS>): ChangeRequest {
  if (current !== undefined) {
    const opened = openStore(store)
    try {
      requireSession(opened, current)
    } finally {
      opened.close()
    }
  }
  return { store, current, force }
}

export function sessionsRequest(invocation: Invocation<typeof GUARD_OPTIONS>): SessionsRequest {
  return { ...guardedRequest(invocation), ids: invocation.args }
}

type Notes = Pick<ChangeResult, 'notes' | 'incomplete'>

export function reportNotes({ notes, incomplete }: Notes): void {
  for (const note of notes) warn(note)
  if (incomplete) process.exitCode = 1
}

/** For a result without a summary of its own, such as the plan of a dry run. */
export function reportAs(invocation: Pick<Invocation, 'output'>, result: Notes, text: () => string): void {
  invocation.output(result, text)
  reportNotes(result)
}

export function report(invocation: Pick<Invocation, 'output'>, result: ChangeResult): void {
  reportAs(invocation, result, () => result.summary)
}

/** Runs a change to many sessions. Ctrl+C stops it between two of them, and it then reports what it did. */
export async function changeAndReport(
  invocation: Pick<Invocation, 'output' | 'task'>,
  change: (task: Task) => Promise<ChangeResult>,
): Promise<void> {
  const { task, exitCode } = cancelOnSignal(invocation.task)
  try {
    const result = await change(task)
    report(invocation, result)
    if (result.incomplete) process.exitCode = exitCode() ?? 1
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error
    warn(error.message)
    process.exitCode = exitCode()
  }
}
