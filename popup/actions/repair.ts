import type { RepairPlan } from '../../src/maintenance/repair/plan.ts'
import { plural } from '../../src/support/format.ts'
import { confirmPlan, type Outline } from '../widgets/plan-dialog.ts'
import { PathField } from '../widgets/toolkit/path-field.ts'
import { backupThread } from './backup.ts'
import type { Context } from './context.ts'
import { withStoreAlone } from './stores.ts'

function outline({ faults, lines, blocker }: RepairPlan): Outline {
  const found = faults.length > 0 ? `Found ${plural(faults.length, 'fault')}:` : 'No fault was found.'
  return { heading: blocker ?? found, notes: lines, acceptable: !blocker && faults.some((fault) => !fault.blocker) }
}

export async function repair(context: Context): Promise<void> {
  const { shell, changer } = context
  const from = new PathField(shell.window, {
    name: 'Another backup',
    placeholder: 'Optional: another backup to fill gaps from',
  })
  const accepted = await confirmPlan(shell, {
    title: 'Check and repair',
    text: 'Reads every page and message of the store. Nothing is changed until you choose Repair.',
    extras: [from.widget],
    answer: { label: 'Repair', style: 'suggested' },
    slow: true,
    plan: (signal, onProgress) => backupThread(context).run('planRepair', changer.request, { signal, onProgress }),
    outline,
  })
  if (!accepted) return
  await withStoreAlone(context, () =>
    changer.change('Repairing', (_, request, options) =>
      backupThread(context).run('repair', { ...request, from: from.paths[0] }, options),
    ),
  )
}
