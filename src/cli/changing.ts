// What the commands that change a store have in common.
import type { ChangeResult } from '../changes/result.ts'
import type { ChangeRequest, SessionsRequest } from '../changes/workspace.ts'
import { requireSession } from '../store/sessions.ts'
import { openStore } from '../store/store.ts'
import type { Invocation, Options } from './command.ts'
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

export function report(invocation: Pick<Invocation, 'output'>, result: ChangeResult): void {
  invocation.output(result, () => result.summary)
  for (const note of result.notes) warn(note)
  if (result.incomplete) process.exitCode = 1
}
