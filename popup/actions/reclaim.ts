import { relative } from 'node:path'
import type { ReclaimPlan } from '../../src/maintenance/reclaim/plan.ts'
import type { Snapshot } from '../../src/state/snapshots.ts'
import type { Background } from '../../src/support/background.ts'
import { formatBytes } from '../../src/support/format.ts'
import { hostDataDir, withTilde } from '../../src/support/paths.ts'
import { totalBytes } from '../../src/support/private-files.ts'
import { printable } from '../../src/support/text.ts'
import type * as ReclaimingJobs from '../jobs/reclaiming.ts'
import { inWindowWords } from '../state/window-words.ts'
import { checkBox, confirmPlan, type Outline } from '../widgets/plan-dialog.ts'
import { ask } from '../widgets/toolkit/dialog.ts'
import type { Context } from './context.ts'
import { withStoreAlone } from './stores.ts'

interface Reclaiming extends Pick<Context, 'shell' | 'work'> {
  thread: Background<typeof ReclaimingJobs>
  store: string
}

function outline({ lines, blocker, worthwhile, files }: ReclaimPlan): Outline {
  const [heading = '', ...notes] = worthwhile && blocker ? [inWindowWords(blocker), ...lines] : lines
  const listed = files.map(({ path, bytes }) => ({ text: relative(hostDataDir(), path), detail: formatBytes(bytes) }))
  return { heading, notes, lines: listed, acceptable: worthwhile && !blocker }
}

/** Whether they were dropped. */
async function offerDrop(
  { shell, work, thread, store }: Reclaiming,
  backups: Snapshot[],
  intro: string,
): Promise<boolean> {
  const size = formatBytes(totalBytes(backups))
  const drop = await ask(shell, {
    title: 'Drop the old file?',
    text: printable(
      `${intro}\n\nDropping frees ${size} and cannot be undone. You can also do it later, from this same command.`,
    ),
    cancel: 'Keep it',
    answers: [{ label: 'Drop it', value: true, style: 'destructive' }],
  })
  if (!drop) return false
  const { summary } = await work.watch('Dropping', (options) => thread.run('dropBackups', { store }, options))
  shell.notify({ text: summary })
  return true
}

async function askAndReclaim(context: Reclaiming): Promise<void> {
  const { shell, work, thread, store } = context
  const plain = await work.watch('Measuring the store', (options) => thread.run('planReclaim', { store }, options))
  if (plain.backups.length > 0) {
    const intro = `An earlier run kept ${plain.backups.map(({ path }) => withTilde(path)).join(' and ')} as the way back.`
    if (await offerDrop(context, plain.backups, intro)) return
  }

  const events = checkBox(`Also drop the event log (${formatBytes(plain.choices.events)})`)
  const v1Tables = checkBox(`Also empty the old v1 tables (${formatBytes(plain.choices.v1Tables)})`)
  events.setVisible(plain.choices.events > 0)
  v1Tables.setVisible(plain.choices.v1Tables > 0)
  const accepted = await confirmPlan(shell, {
    title: 'Reclaim disk space',
    text: 'OpenCode must be closed meanwhile. Every conversation reads the same afterwards.',
    options: [events, v1Tables],
    answer: { label: 'Reclaim', style: 'suggested' },
    async plan(signal) {
      const request = { store, events: events.getActive(), v1Tables: v1Tables.getActive() }
      const chosen = request.events || request.v1Tables
      return { request, plan: chosen ? await thread.run('planReclaim', request, { signal }) : plain }
    },
    outline: ({ plan }) => outline(plan),
  })
  if (!accepted) return

  const files = accepted.plan.plan.files.map(({ path }) => path)
  const { summary, notes, backup } = await work.watch('Rebuilding the store', (options) =>
    thread.run('reclaim', { ...accepted.plan.request, files }, options),
  )
  if (backup) await offerDrop(context, [...plain.backups, backup], [summary, ...notes].join(' '))
  else shell.notify({ text: summary, notes })
}

export function reclaim(context: Context): Promise<void> {
  const { state, shell, work, threads } = context
  return withStoreAlone(context, () =>
    askAndReclaim({ shell, work, thread: threads.get('reclaiming'), store: state.now.db }),
  )
}
