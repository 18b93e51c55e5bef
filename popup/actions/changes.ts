import type { DeletePlan } from '../../src/changes/delete.ts'
import { subject } from '../../src/model/naming.ts'
import { plural } from '../../src/support/format.ts'
import { oneLine } from '../../src/support/text.ts'
import { type Item, idsOf, type Place } from '../jobs/item.ts'
import { type Answer, ask, Dialog } from '../widgets/toolkit/dialog.ts'
import { named } from '../widgets/toolkit/widgets.ts'
import type { Context } from './context.ts'

const idsIn = (place: Place, items: Item[]): string[] => idsOf(items.filter((item) => item.place === place))

type SessionsJob = 'archive' | 'restore' | 'undelete' | 'pin' | 'unpin' | 'deleteSessions'

async function change(context: Context, title: string, job: SessionsJob, ids: string[]): Promise<void> {
  const { changer } = context
  await changer.change(title, (thread, request, options) => thread.run(job, { ...request, ids }, options))
}

export function archive(context: Context, items: Item[]): Promise<void> {
  return change(context, 'Archiving', 'archive', idsIn('working', items))
}

export function restore(context: Context, items: Item[]): Promise<void> {
  const trashed = idsIn('trash', items)
  if (trashed.length > 0) return change(context, 'Restoring', 'undelete', trashed)
  return change(context, 'Restoring', 'restore', idsIn('archived', items))
}

export function pin(context: Context, items: Item[]): Promise<void> {
  return change(context, 'Pinning', 'pin', idsOf(items))
}

export function unpin(context: Context, items: Item[]): Promise<void> {
  return change(context, 'Unpinning', 'unpin', idsOf(items))
}

export async function rename(context: Context, [item]: Item[]): Promise<void> {
  if (!item) return
  const entry = named('Entry', 'Title')
  entry.setText(item.label)
  const answers: Answer<true>[] = [{ label: 'Rename', value: true, style: 'suggested' }]
  const dialog = new Dialog(context.shell, { title: 'Rename session', content: entry, focus: entry, answers })
  entry.on('changed', () => dialog.allow(true, entry.getText().trim() !== ''))
  entry.on('activate', () => dialog.choose(true))
  if (!(await dialog.answer)) return

  const { changer } = context
  const input = { id: item.id, title: entry.getText() }
  await changer.change('Renaming', (thread, request, options) =>
    thread.run('rename', { ...request, ...input }, options),
  )
}

function describeDelete({ messages, subagents, shareUrls: [shareUrl] }: DeletePlan): string {
  const link = shareUrl ? `The shared link ${oneLine(shareUrl)}` : 'A shared link, if there is one,'
  return [
    `${plural(messages, 'message')} and ${subagents > 0 ? plural(subagents, 'sub-agent') : 'no sub-agents'} go to the trash, from where they can be restored.`,
    `${link} may stay public.`,
  ].join('\n\n')
}

export async function remove(context: Context, items: Item[]): Promise<void> {
  const { changer } = context
  const ids = idsOf(items)
  const plan = await changer.run('Counting messages', (thread, request) =>
    thread.run('planDelete', { ...request, ids }),
  )
  const answers: Answer<'archive' | 'delete'>[] = [{ label: 'Delete', value: 'delete', style: 'destructive' }]
  if (idsIn('working', items).length > 0) answers.unshift({ label: 'Archive instead', value: 'archive' })

  const answer = await ask(context.shell, {
    title: `Delete ${subject(plan.sessions)}?`,
    text: describeDelete(plan),
    answers,
  })
  if (answer === 'archive') await archive(context, items)
  if (answer === 'delete') await change(context, 'Deleting', 'deleteSessions', ids)
}

export function emptyTrash(context: Context): Promise<void> {
  return erase(context, context.state.now.storeInfo.trash)
}

export async function erase(context: Context, items: Item[]): Promise<void> {
  if (items.length === 0) return context.shell.notify({ text: 'The trash is already empty.' })
  const sure = await ask(context.shell, {
    title: `Erase ${subject(items)} for good?`,
    text: 'What is erased from the trash cannot be brought back.',
    answers: [{ label: 'Erase', value: true, style: 'destructive' }],
  })
  if (!sure) return
  const { changer } = context
  const shown = items.map(({ id, updated }) => ({ id, deleted: updated }))
  await changer.change('Erasing', (thread, request, options) =>
    thread.run('emptyTrash', { ...request, shown }, options),
  )
}
