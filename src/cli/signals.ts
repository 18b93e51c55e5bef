import { Cancelled } from '../support/errors.ts'
import type { Task } from '../support/task.ts'

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

export interface Interruptible {
  task: Task
  /** What a shell expects of a program that the signal ended; undefined while none has come. */
  exitCode(): number | undefined
}

/** From now on a signal cancels the task instead of ending the process. A second one ends it. */
export function cancelOnSignal(task: Task): Interruptible {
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
  return {
    task: { ...task, progress },
    exitCode: () => received && 128 + process.getBuiltinModule('node:os').constants.signals[received],
  }
}
