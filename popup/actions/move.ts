import { dirname } from 'node:path'
import { UsageError } from '../../src/support/errors.ts'
import { plural } from '../../src/support/format.ts'
import { absolutePath, homeDir, isFolder, withTilde } from '../../src/support/paths.ts'
import { oneLine } from '../../src/support/text.ts'
import type { App } from '../app.ts'
import { type Item, idsOf } from '../list/item.ts'
import { chooseFolder } from '../toolkit/folder-chooser.ts'
import { button, named, row, wide } from '../toolkit/widgets.ts'
import { checkBox, PlanDialog } from './plan-dialog.ts'

function nearestFolder(path: string): string {
  return isFolder(path) || dirname(path) === path ? path : nearestFolder(dirname(path))
}

export async function move(app: App, items: Item[]): Promise<void> {
  const { changer } = await app.controls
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
    const chosen = await chooseFolder(app.shell.window, start)
    if (chosen) entry.setText(withTilde(chosen))
    entry.grabFocus()
  })
  const whole = checkBox(
    `Every session in or under ${oneLine(withTilde(from), 50)}`,
    oneFolder && missing !== undefined,
  )
  whole.setVisible(oneFolder)

  const dialog = new PlanDialog(app, {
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
      lines: moves.map(({ session, to }) => [session.label, withTilde(to)]),
    }),
  })
  entry.on('changed', () => dialog.replan())
  entry.on('activate', () => dialog.accept())

  const plan = await dialog.accepted
  if (!plan) return
  await changer.change('Moving', (thread, request, options) =>
    thread.run('move', { ...request, ...plan.wanted }, options),
  )
}
