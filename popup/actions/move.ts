import { dirname } from 'node:path'
import { UsageError } from '../../src/support/errors.ts'
import { plural } from '../../src/support/format.ts'
import { absolutePath, homeDir, isFolder, withTilde } from '../../src/support/paths.ts'
import { oneLine } from '../../src/support/text.ts'
import { type Item, idsOf } from '../jobs/item.ts'
import { checkBox, confirmPlan } from '../widgets/plan-dialog.ts'
import { chooseFolder } from '../widgets/toolkit/folder-chooser.ts'
import { button, named, row, wide } from '../widgets/toolkit/widgets.ts'
import type { Context } from './context.ts'

function nearestFolder(path: string): string {
  return isFolder(path) || dirname(path) === path ? path : nearestFolder(dirname(path))
}

export async function move({ shell, changer }: Context, items: Item[]): Promise<void> {
  const directories = [...new Set(items.map(({ directory }) => directory))]
  const [from = ''] = directories
  const [missing] = await changer.run('Looking for the folder', (thread, { store }) =>
    thread.run('missingFolders', { store, directories }),
  )
  const oneFolder = directories.length === 1
  const suggestion = oneFolder && missing?.suggestion

  const entry = named('Entry', 'New folder')
  entry.setPlaceholderText('The new folder, such as ~/code/project')
  entry.setText(suggestion ? withTilde(suggestion) : '')
  const browse = button('Browse…', async () => {
    const start = nearestFolder(absolutePath(entry.getText().trim() || from, homeDir()))
    const chosen = await chooseFolder(shell.window, start)
    if (chosen) entry.setText(withTilde(chosen))
    entry.grabFocus()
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
    options: [row('spaced', wide(entry), browse), whole],
    focus: entry,
    answer: { label: 'Move', style: 'suggested' },
    async plan(signal) {
      const typed = entry.getText().trim()
      if (!typed) throw new UsageError('Type or choose the folder to move to.')
      const wanted = { to: absolutePath(typed, homeDir()), ...(whole.getActive() ? { from } : { ids: idsOf(items) }) }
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
