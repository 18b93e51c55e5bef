import { plural } from '../../src/support/format.ts'
import { withTilde } from '../../src/support/paths.ts'
import { oneLine } from '../../src/support/text.ts'
import { type Item, idsOf } from '../jobs/item.ts'
import { checkBox, confirmPlan } from '../widgets/plan-dialog.ts'
import { PathField } from '../widgets/toolkit/path-field.ts'
import type { Context } from './context.ts'

export async function move({ shell, changer }: Context, items: Item[]): Promise<void> {
  const directories = [...new Set(items.map(({ directory }) => directory))]
  const [from = ''] = directories
  const [missing] = await changer.run('Looking for the folder', (thread, { store }) =>
    thread.run('missingFolders', { store, directories }),
  )
  const oneFolder = directories.length === 1
  const suggestion = oneFolder && missing?.suggestion

  const field = new PathField(shell.window, {
    name: 'New folder',
    placeholder: 'The new folder, such as ~/code/project',
    path: suggestion || undefined,
    start: from,
  })
  const whole = checkBox(
    `Every session in or under ${oneLine(withTilde(from), 50)}`,
    oneFolder && missing !== undefined,
  )
  whole.setVisible(oneFolder)

  const accepted = await confirmPlan(shell, {
    title: 'Move to another folder',
    text: suggestion
      ? 'The folder is gone, and the same repository is now in the one below.'
      : 'OpenCode will list and continue the sessions there. No file of the project is touched.',
    options: [field.widget, whole],
    focus: field.entry,
    answer: { label: 'Move', style: 'suggested' },
    async plan(signal) {
      const to = field.require('Type or choose the folder to move to.')
      const wanted = { to, ...(whole.getActive() ? { from } : { ids: idsOf(items) }) }
      return { wanted, moves: await changer.thread.run('planMove', { ...changer.request, ...wanted }, { signal }) }
    },
    outline: ({ moves }) => ({
      heading:
        moves.length > 0 ? `This moves ${plural(moves.length, 'session')}, sub-agents included:` : 'Already there.',
      lines: moves.map(({ session, to }) => ({ text: session.label, detail: withTilde(to) })),
    }),
  })
  if (!accepted) return
  await changer.change('Moving', (thread, request, options) =>
    thread.run('move', { ...request, ...accepted.plan.wanted }, options),
  )
}
