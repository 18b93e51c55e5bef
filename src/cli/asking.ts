// Asking the user before something is done.
import { UserError } from '../support/errors.ts'
import type { Invocation, Options } from './command.ts'
import { isTerminal, STDERR, STDIN, warn } from './terminal.ts'

export const YES_OPTION = { yes: { short: 'y', help: 'Do not ask' } } as const satisfies Options

interface Plan {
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
