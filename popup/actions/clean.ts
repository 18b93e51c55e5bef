import type { CleanPlan } from '../../src/changes/clean.ts'
import { quoted } from '../../src/model/naming.ts'
import { formatDate, plural } from '../../src/support/format.ts'
import { withTilde } from '../../src/support/paths.ts'
import { oneLine } from '../../src/support/text.ts'
import { parseWhen } from '../../src/support/when.ts'
import type { App } from '../app.ts'
import { named, row } from '../toolkit/widgets.ts'
import { checkBox, type Outline, PlanDialog } from './plan-dialog.ts'

function outline({ sessions, skipped }: CleanPlan, action: 'archive' | 'delete'): Outline {
  const verb = action === 'archive' ? 'archives' : 'moves to the trash'
  return {
    heading: sessions.length > 0 ? `This ${verb} ${plural(sessions.length, 'session')}:` : 'There is nothing to clean.',
    lines: sessions.map(({ label, messages, lastUsed }) => [
      label,
      `${plural(messages, 'message')}, ${formatDate(lastUsed)}`,
    ]),
    notes: skipped.map(({ session, reason }) => `${quoted(session.label)} stays: ${reason}.`),
  }
}

export async function clean(app: App): Promise<void> {
  const { changer } = await app.controls
  const project = app.list.filter.project ?? app.list.selection.cursor?.item.project

  const old = checkBox('Not used for', true)
  const age = named('Entry', 'Age')
  age.setText('90 days')
  const empty = checkBox('Without messages')
  const inProject = checkBox(`In ${oneLine(withTilde(project ?? ''), 50)}`, app.list.filter.project !== undefined)
  inProject.setVisible(project !== undefined)
  const archive = checkBox('Archive them', true)
  const remove = checkBox('Move them to the trash')
  remove.setGroup(archive)

  const dialog = new PlanDialog(app, {
    title: 'Clean up',
    text: 'Takes the sessions that meet every ticked condition. One Undo brings them all back.',
    options: [row('roomy', old, age), empty, inProject, row('roomy section', archive, remove)],
    answer: { label: 'Clean up', style: 'suggested' },
    async plan(signal) {
      const wanted = {
        action: remove.getActive() ? ('delete' as const) : ('archive' as const),
        before: old.getActive() ? parseWhen(age.getText()) : undefined,
        empty: empty.getActive(),
        project: inProject.getActive() ? project : undefined,
      }
      return { wanted, found: await changer.thread.run('planClean', { ...changer.request, ...wanted }, { signal }) }
    },
    outline: ({ wanted, found }) => outline(found, wanted.action),
  })
  age.on('changed', () => dialog.replan())
  for (const option of [old, remove]) option.on('toggled', () => dialog.replan())

  const plan = await dialog.accepted
  if (!plan) return
  const shown = { ...plan.wanted, ids: plan.found.sessions.map(({ id }) => id) }
  await changer.change('Cleaning up', (thread, request, options) =>
    thread.run('clean', { ...request, ...shown }, options),
  )
}
