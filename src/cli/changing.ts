// What the commands that change a store have in common.
import type { ChangeResult } from '../changes/result.ts'
import type { ChangeRequest, SessionsRequest } from '../changes/workspace.ts'
import { requireSession } from '../store/sessions.ts'
import { openStore } from '../store/store.ts'
import { UserError } from '../support/errors.ts'
import type { Invocation, Options } from './command.ts'
import { isTerminal, STDERR, STDIN, warn } from './terminal.ts'

export const GUARD_OPTIONS = {
  current: { value: 'ID', help: 'Protect this session as the current one' },
  force: { help: 'Go ahead on a session that a crashed OpenCode left marked as running' },
} as const satisfies Options

export const YES_OPTION = { yes: { short: 'y', help: 'Do not ask' } } as const satisfies Options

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

export interface Plan {
  /** For `--json`. */
  value: object
  /** Printable lines that say what would happen. */
  text: string
  question: string
}

/** Returns if the user agrees. Off a terminal there is no one to ask, so it prints the plan and refuses. */
export async function confirm(
  invocation: Pick<Invocation<typeof YES_OPTION>, 'options' | 'output'>,
  plan: Plan,
): Promise<void> {
  if (invocation.options.yes) return
  if (!canAsk()) {
    invocation.output(plan.value, () => plan.text)
    throw new UserError('Nothing was changed; add --yes to go ahead.')
  }
  warn(plan.text)
  if (!(await ask(plan.question))) throw new UserError('Nothing was changed.')
}

export function canAsk(): boolean {
  return isTerminal(STDIN) && isTerminal(STDERR)
}

export async function ask(question: string): Promise<boolean> {
  const prompt = process.getBuiltinModule('node:readline/promises').createInterface(process.stdin, process.stderr)
  const answer = await prompt.question(`${question} [y/N] `).catch(() => '')
  prompt.close()
  return /^y(es)?$/i.test(answer.trim())
}
