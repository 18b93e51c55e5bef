import { plural } from '../../src/support/format.ts'
import { type Item, idsOf } from '../jobs/item.ts'
import type * as RecoveringJobs from '../jobs/recovering.ts'
import { confirmPlan } from '../widgets/plan-dialog.ts'
import type { Context } from './context.ts'

type Choice = { all: true } | { from: string | undefined; ids: string[] }

export async function findStranded({ state, shell, work, threads }: Context): Promise<void> {
  const store = state.now.db
  try {
    const { items, notes } = await work.watch('Looking for stranded sessions', (options) =>
      threads.get<typeof RecoveringJobs>('recovering').run('stranded', { store }, options),
    )
    state.learn(store, { stranded: items })
    if (notes.length > 0) shell.notify({ text: 'Not everything could be looked through.', notes, failed: true })
  } catch (error) {
    if (state.now.page === 'stranded' && !state.now.stranded) state.showPage('sessions')
    throw error
  }
}

async function recoverChoice({ shell, changer }: Context, choice: Choice): Promise<void> {
  const accepted = await confirmPlan(shell, {
    title: 'Recover into this store',
    text: 'Sub-agents and images come too. Nothing is overwritten, and the originals stay where they are.',
    answer: { label: 'Recover', style: 'suggested' },
    plan: (signal) => changer.thread.run('planRecovery', { ...changer.request, ...choice }, { signal }),
    outline: ({ sessions, notes }) => ({
      heading:
        sessions.length > 0 ? `This brings in ${plural(sessions.length, 'session')}:` : 'There is nothing to recover.',
      lines: sessions.map(({ label, messages, copy }) => ({
        text: label,
        detail: plural(messages, 'message') + (copy ? ', as a copy' : ''),
      })),
      notes,
    }),
  })
  if (!accepted) return
  await changer.change('Recovering', (thread, request, options) =>
    thread.run('recover', { ...request, ...choice }, options),
  )
}

export async function recover(context: Context, items: Item[]): Promise<void> {
  // One id can be stranded in several stores, so each is named with its own.
  for (const [from, group] of Map.groupBy(items, ({ source }) => source?.db)) {
    await recoverChoice(context, { from, ids: idsOf(group) })
  }
}

export function recoverAll(context: Context): Promise<void> {
  return recoverChoice(context, { all: true })
}
