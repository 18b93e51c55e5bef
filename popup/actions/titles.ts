import { formatDate, plural } from '../../src/support/format.ts'
import { confirmPlan } from '../widgets/plan-dialog.ts'
import type { Context } from './context.ts'

export async function nameUntitled({ shell, changer }: Context): Promise<void> {
  const accepted = await confirmPlan(shell, {
    title: 'Name untitled sessions',
    text: 'Each gets a title from its first prompt, which OpenCode then shows too. One Undo takes them all back.',
    answer: { label: 'Name them', style: 'suggested' },
    plan: (signal) => changer.thread.run('planTitles', changer.request, { signal }),
    outline: ({ sessions }) => ({
      heading: (count) =>
        count > 0 ? `This gives a title to ${plural(count, 'session')}:` : 'There is nothing to name.',
      lines: sessions.map(({ id, title, updated }) => ({ id, text: title, detail: formatDate(updated) })),
    }),
  })
  if (!accepted) return
  await changer.change('Renaming', (thread, request, options) =>
    thread.run('renameUntitled', { ...request, ids: accepted.ticked }, options),
  )
}
