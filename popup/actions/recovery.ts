import { plural } from '../../src/support/format.ts'
import type { App } from '../app.ts'
import type * as RecoveringJobs from '../jobs/recovering.ts'
import { type Item, idsOf } from '../list/item.ts'
import { PlanDialog } from './plan-dialog.ts'

type Choice = { all: true } | { from: string | undefined; ids: string[] }

export async function showStranded(app: App): Promise<void> {
  const { work } = await app.controls
  const { list, shell } = app
  const store = app.catalog.db
  if (list.view !== 'stranded') app.setView('stranded')
  try {
    const { items, notes } = await work.watch(shell, 'Looking for stranded sessions', (options) =>
      work.thread<typeof RecoveringJobs>('recovering').run('stranded', { store }, options),
    )
    if (app.catalog.db !== store) return
    list.stranded = items
    list.update()
    if (notes.length > 0) await shell.notify({ text: 'Not everything could be looked through.', notes, failed: true })
  } catch (error) {
    if (list.view === 'stranded' && !list.stranded) app.setView('sessions')
    throw error
  }
}

async function recoverChoice(app: App, choice: Choice): Promise<void> {
  const { changer } = await app.controls
  const { accepted } = new PlanDialog(app, {
    title: 'Recover into this store',
    text: 'Sub-agents and images come too. Nothing is overwritten, and the originals stay where they are.',
    answer: { label: 'Recover', style: 'suggested' },
    plan: (signal) => changer.thread.run('planRecovery', { ...changer.request, ...choice }, { signal }),
    outline: ({ sessions, notes }) => ({
      heading:
        sessions.length > 0 ? `This brings in ${plural(sessions.length, 'session')}:` : 'There is nothing to recover.',
      lines: sessions.map(({ label, messages, copy }) => [
        label,
        plural(messages, 'message') + (copy ? ', as a copy' : ''),
      ]),
      notes,
    }),
  })
  if (!(await accepted)) return
  await changer.change('Recovering', (thread, request, options) =>
    thread.run('recover', { ...request, ...choice }, options),
  )
}

export async function recover(app: App, items: Item[]): Promise<void> {
  // One id can be stranded in several stores, so each is named with its own.
  for (const [from, group] of Map.groupBy(items, ({ source }) => source?.db)) {
    await recoverChoice(app, { from, ids: idsOf(group) })
  }
}

export function recoverAll(app: App): Promise<void> {
  return recoverChoice(app, { all: true })
}
