// What the commands that write files have in common.
import { os } from '../support/builtins.ts'
import { Cancelled } from '../support/errors.ts'
import type { Task } from '../support/task.ts'
import { printable } from '../support/text.ts'
import type { Saved } from '../transcript/saved.ts'
import type { Invocation } from './command.ts'
import { warn } from './terminal.ts'

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/** Runs a writer and prints its result. A signal cancels it, so that it clears away what it had begun. */
export async function saveAndReport(
  { task, output }: Pick<Invocation, 'task' | 'output'>,
  save: (task: Task) => Promise<Saved>,
): Promise<void> {
  let received: (typeof SIGNALS)[number] | undefined
  for (const signal of SIGNALS) {
    process.once(signal, () => {
      received = signal
    })
  }
  const progress: Task['progress'] = (label, done, total) => {
    if (received) throw new Cancelled()
    task.progress(label, done, total)
  }

  try {
    const saved = await save({ ...task, progress })
    output(saved, () => printable(saved.summary))
    for (const note of saved.notes) warn(note)
  } catch (error) {
    if (!received) throw error
    warn('Cancelled; no unfinished file was left.')
    process.exitCode = 128 + os.constants.signals[received]
  }
}
