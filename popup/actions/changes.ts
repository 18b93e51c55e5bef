import type { DeletePlan } from '../../src/changes/delete.ts'
import { subject } from '../../src/model/naming.ts'
import { plural } from '../../src/support/format.ts'
import { oneLine } from '../../src/support/text.ts'
import type { App } from '../app.ts'
import { type Item, idsOf, type Place } from '../list/item.ts'
import { type Answer, ask, Dialog } from '../toolkit/dialog.ts'
import { named } from '../toolkit/widgets.ts'

const idsIn = (place: Place, items: Item[]): string[] => idsOf(items.filter((item) => item.place === place))

type SessionsJob = 'archive' | 'restore' | 'undelete' | 'pin' | 'unpin' | 'deleteSessions'

async function change(app: App, title: string, job: SessionsJob, ids: string[]): Promise<void> {
  const { changer } = await app.controls
  await changer.change(title, (thread, request, options) => thread.run(job, { ...request, ids }, options))
}

export function archive(app: App, items: Item[]): Promise<void> {
  return change(app, 'Archiving', 'archive', idsIn('working', items))
}

export function restore(app: App, items: Item[]): Promise<void> {
  const trashed = idsIn('trash', items)
  if (trashed.length > 0) return change(app, 'Restoring', 'undelete', trashed)
  return change(app, 'Restoring', 'restore', idsIn('archived', items))
}

export function pin(app: App, items: Item[]): Promise<void> {
  return change(app, 'Pinning', 'pin', idsOf(items))
}

export function unpin(app: App, items: Item[]): Promise<void> {
  return change(app, 'Unpinning', 'unpin', idsOf(items))
}

export async function rename(app: App, [item]: Item[]): Promise<void> {
  if (!item) return
  const entry = named('Entry', 'Title')
  entry.setText(item.label)
  const answers: Answer<true>[] = [{ label: 'Rename', value: true, style: 'suggested' }]
  const dialog = new Dialog(app.shell, { title: 'Rename session', content: entry, focus: entry, answers })
  entry.on('changed', () => dialog.allow(true, entry.getText().trim() !== ''))
  entry.on('activate', () => dialog.choose(true))
  if (!(await dialog.answer)) return

  const { changer } = await app.controls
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

export async function remove(app: App, items: Item[]): Promise<void> {
  const { changer } = await app.controls
  const ids = idsOf(items)
  const plan = await changer.run('Counting messages', (thread, request) =>
    thread.run('planDelete', { ...request, ids }),
  )
  const answers: Answer<'archive' | 'delete'>[] = [{ label: 'Delete', value: 'delete', style: 'destructive' }]
  if (idsIn('working', items).length > 0) answers.unshift({ label: 'Archive instead', value: 'archive' })

  const answer = await ask(app.shell, {
    title: `Delete ${subject(plan.sessions)}?`,
    text: describeDelete(plan),
    answers,
  })
  if (answer === 'archive') await archive(app, items)
  if (answer === 'delete') await change(app, 'Deleting', 'deleteSessions', ids)
}

export async function erase(app: App, items: Item[]): Promise<void> {
  if (items.length === 0) return app.shell.notify({ text: 'The trash is already empty.' })
  const sure = await ask(app.shell, {
    title: `Erase ${subject(items)} for good?`,
    text: 'What is erased from the trash cannot be brought back.',
    answers: [{ label: 'Erase', value: true, style: 'destructive' }],
  })
  if (!sure) return
  const { changer } = await app.controls
  const shown = items.map(({ id, updated }) => ({ id, deleted: updated }))
  await changer.change('Erasing', (thread, request, options) =>
    thread.run('emptyTrash', { ...request, shown }, options),
  )
}
