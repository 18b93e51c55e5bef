// History that comes in from other stores, from a backup and from exports.
import { planHeading } from '../../src/changes/incoming/wording.ts'
import { UsageError } from '../../src/support/errors.ts'
import { plural } from '../../src/support/format.ts'
import { optionalWhen } from '../../src/support/when.ts'
import { downloadFolder } from '../../src/transcript/downloads.ts'
import { type Item, idsOf } from '../jobs/item.ts'
import type * as RecoveringJobs from '../jobs/recovering.ts'
import { confirmPlan } from '../widgets/plan-dialog.ts'
import { PathField } from '../widgets/toolkit/path-field.ts'
import { label, named, row, wide } from '../widgets/toolkit/widgets.ts'
import { backupField } from './backup.ts'
import type { Context } from './context.ts'
import { incomingOutline } from './outlines.ts'

type Choice = { from?: string; asOf?: number } & ({ all: true } | { ids: string[] })

const threadOf = ({ threads }: Context) => threads.get<typeof RecoveringJobs>('recovering')

export async function findStranded(context: Context): Promise<void> {
  const { state, shell, work } = context
  const { db: store, backup } = state.now
  try {
    const { items, notes } = await work.watch('Looking for stranded sessions', (options) =>
      threadOf(context).run('stranded', { store, ...backup }, options),
    )
    if (state.now.backup !== backup) return
    state.learn(store, { stranded: items })
    if (notes.length > 0) shell.notify({ text: 'Not everything could be looked through.', notes, failed: true })
  } catch (error) {
    if (state.now.page === 'stranded' && !state.now.stranded) state.showPage('sessions')
    throw error
  }
}

export async function browseBackup(context: Context): Promise<void> {
  const { state, shell } = context
  const store = state.now.db
  const folder = await backupField(context)
  const when = wide(named('Entry', 'As it was on'))
  when.setPlaceholderText('Now; or a date, or an age such as 3 days')

  const accepted = await confirmPlan(shell, {
    title: 'Browse a backup',
    text: 'Lists the sessions that a backup holds and this store lacks, for you to read and recover. It changes nothing.',
    options: [folder.widget, row('roomy', label('As of'), when)],
    focus: folder.entry,
    answer: { label: 'Browse', style: 'suggested' },
    slow: true,
    harmless: true,
    async plan(signal, onProgress) {
      const from = folder.require('Type or choose the folder that holds the backup.')
      const backup = { from, asOf: optionalWhen(when.getText().trim() || undefined) }
      return { backup, ...(await threadOf(context).run('stranded', { store, ...backup }, { signal, onProgress })) }
    },
    outline: ({ items, notes }) => ({
      heading:
        items.length > 0
          ? `It holds ${plural(items.length, 'session')} that this store lacks, in whole or in part:`
          : 'This store has all that the backup holds.',
      lines: items.map(({ label, note = '' }) => ({ text: label, detail: note })),
      notes,
    }),
  })
  if (!accepted) return
  state.learn(store, { backup: accepted.plan.backup, stranded: accepted.plan.items })
  state.setFilter({ query: '' }, 'stranded')
}

export function closeBackup(context: Context): Promise<void> {
  context.state.learn(context.state.now.db, { backup: undefined, stranded: undefined })
  return findStranded(context)
}

async function recoverChoice(context: Context, choice: Choice): Promise<void> {
  const { shell, changer } = context
  const accepted = await confirmPlan(shell, {
    title: 'Recover into this store',
    text: 'Sub-agents and images come too. Nothing is overwritten, and the originals stay where they are.',
    answer: { label: 'Recover', style: 'suggested' },
    slow: true,
    plan: (signal, onProgress) =>
      threadOf(context).run('planRecovery', { ...changer.request, ...choice }, { signal, onProgress }),
    outline: (plan) => incomingOutline(planHeading('recover', plan.sessions), plan),
  })
  if (!accepted) return
  await changer.change('Recovering', (_, request, options) =>
    threadOf(context).run('recover', { ...request, ...choice }, options),
  )
}

export async function recover(context: Context, items: Item[]): Promise<void> {
  // One id can be stranded in several stores, so each is named with its own.
  for (const [from, group] of Map.groupBy(items, ({ source }) => source?.db)) {
    await recoverChoice(context, { from, ...context.state.now.backup, ids: idsOf(group) })
  }
}

export function recoverAll(context: Context): Promise<void> {
  return recoverChoice(context, { ...context.state.now.backup, all: true })
}

export async function importSessions(context: Context): Promise<void> {
  const { shell, changer } = context
  const files = new PathField(shell.window, {
    name: 'Files to import',
    placeholder: 'An export, or a folder of them',
    start: downloadFolder(),
    files: true,
  })
  const to = new PathField(shell.window, {
    name: 'Folder for the sessions',
    placeholder: 'Optional: another project folder for them',
  })

  const accepted = await confirmPlan(shell, {
    title: 'Import sessions',
    text: "Takes OpenCode's exports and this program's. Nothing is overwritten, and one Undo takes them out again.",
    options: [files.widget, to.widget],
    focus: files.entry,
    answer: { label: 'Import', style: 'suggested' },
    slow: true,
    async plan(signal, onProgress) {
      const wanted = { paths: files.paths, to: to.paths[0] }
      if (wanted.paths.length === 0) throw new UsageError('Type or choose what to import.')
      const found = await threadOf(context).run('planImport', { ...changer.request, ...wanted }, { signal, onProgress })
      return { wanted, found }
    },
    outline: ({ found }) => incomingOutline(planHeading('import', found.sessions), found),
  })
  if (!accepted) return
  await changer.change('Importing', (_, request, options) =>
    threadOf(context).run('importSessions', { ...request, ...accepted.plan.wanted }, options),
  )
}
