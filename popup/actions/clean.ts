import type { CleanPlan, CleanRequest } from '../../src/changes/clean.ts'
import { quoted } from '../../src/model/naming.ts'
import { formatDate, plural } from '../../src/support/format.ts'
import { withTilde } from '../../src/support/paths.ts'
import { oneLine } from '../../src/support/text.ts'
import { parseWhen } from '../../src/support/when.ts'
import { checkBox, confirmPlan, type Outline } from '../widgets/plan-dialog.ts'
import { named, row } from '../widgets/toolkit/widgets.ts'
import type { Context } from './context.ts'

function outline(
  { sessions, skipped }: CleanPlan,
  { action, subagents }: Pick<CleanRequest, 'action' | 'subagents'>,
): Outline {
  const verb = action === 'archive' ? 'archives' : 'moves to the trash'
  return {
    heading: (count) =>
      count > 0 ? `This ${verb} ${plural(count, subagents ? 'sub-agent' : 'session')}:` : 'There is nothing to clean.',
    lines: sessions.map(({ id, label, messages, lastUsed }) => ({
      id,
      text: label,
      detail: `${plural(messages, 'message')}, ${formatDate(lastUsed)}`,
    })),
    notes: skipped.map(({ session, reason }) => `${quoted(session.label)} stays: ${reason}.`),
  }
}

export async function clean({ state, shell, changer }: Context): Promise<void> {
  const { filter, cursor } = state.now
  const project = filter.project ?? cursor?.item.project

  const old = checkBox('Not used for', true)
  const age = named('Entry', 'Age')
  age.setText('90 days')
  const empty = checkBox('Without messages')
  const trivial = checkBox('Came to nothing: a greeting, or a request that failed')
  const inProject = checkBox(`In ${oneLine(withTilde(project ?? ''), 50)}`, filter.project !== undefined)
  inProject.setVisible(project !== undefined)
  const archive = checkBox('Archive them', true)
  const remove = checkBox('Move them to the trash')
  const subagents = checkBox('Trash only their sub-agents')
  remove.setGroup(archive)
  subagents.setGroup(archive)

  const accepted = await confirmPlan(shell, {
    title: 'Clean up',
    text: 'Takes the sessions that meet every ticked condition. Untick a session to keep it. One Undo brings them all back.',
    options: [row('roomy', old, age), empty, trivial, inProject, row('roomy section', archive, remove), subagents],
    answer: { label: 'Clean up', style: 'suggested' },
    async plan(signal) {
      const wanted = {
        action: archive.getActive() ? ('archive' as const) : ('delete' as const),
        subagents: subagents.getActive(),
        trivial: trivial.getActive(),
        before: old.getActive() ? parseWhen(age.getText()) : undefined,
        empty: empty.getActive(),
        project: inProject.getActive() ? project : undefined,
      }
      return { wanted, found: await changer.thread.run('planClean', { ...changer.request, ...wanted }, { signal }) }
    },
    outline: ({ wanted, found }) => outline(found, wanted),
  })
  if (!accepted) return
  const shown = { ...accepted.plan.wanted, ids: accepted.ticked }
  await changer.change('Cleaning up', (thread, request, options) =>
    thread.run('clean', { ...request, ...shown }, options),
  )
}
