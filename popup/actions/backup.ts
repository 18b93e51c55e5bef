// The commands that write to a backup folder.
import { isAbsolute, resolve } from 'node:path'
import type { BackupPlan, BackupRequest, BackupResult } from '../../src/maintenance/backup/backup.ts'
import { losesSomething, lossWords, pruneHeading } from '../../src/maintenance/backup/wording.ts'
import type { SyncPlan } from '../../src/maintenance/sync/sync.ts'
import { markWords, NOTHING_TO_SYNC } from '../../src/maintenance/sync/wording.ts'
import { UsageError } from '../../src/support/errors.ts'
import { formatCount, formatTime, plural, relativeTime } from '../../src/support/format.ts'
import { isFolder } from '../../src/support/paths.ts'
import { parseWhen } from '../../src/support/when.ts'
import type * as BackingUpJobs from '../jobs/backing-up.ts'
import { checkBox, confirmPlan, type Outline } from '../widgets/plan-dialog.ts'
import { PathField } from '../widgets/toolkit/path-field.ts'
import { named, row, wide } from '../widgets/toolkit/widgets.ts'
import type { Context } from './context.ts'
import { incomingOutline } from './outlines.ts'

export const backupThread = ({ threads }: Context) => threads.get<typeof BackingUpJobs>('backing-up')

/** It starts with the folder that was last used. */
export async function backupField(context: Context): Promise<PathField> {
  const { state, shell, work } = context
  const unblock = shell.block()
  const path = await work
    .watch('Looking for the last backup', () => backupThread(context).run('lastFolder', { store: state.now.db }))
    .finally(unblock)
  return new PathField(shell.window, { name: 'Backup folder', placeholder: 'The backup folder', path })
}

function backupOutline({ sessions, due, last }: BackupPlan, verifying: boolean, pruning: boolean): Outline {
  return {
    heading:
      due > 0
        ? `This backs up ${formatCount(due)} of ${plural(sessions, 'session')}, sub-agents included.`
        : `All ${plural(sessions, 'session')} are in the backup as they are now.`,
    notes: [
      last > 0 ? `Last backup to this folder: ${relativeTime(last)}.` : 'This store has no backup in this folder yet.',
      ...(verifying ? ['Every file is then read, and what is damaged is mended from the store.'] : []),
      ...(pruning ? ['Afterwards you are shown what a prune would take, and asked.'] : []),
    ],
    acceptable: true,
  }
}

async function askAndPrune(context: Context, backup: BackupRequest, keep: string, made: BackupResult): Promise<void> {
  const { shell, work } = context
  // The age counts from the end of the backup, so that an age of nothing covers that too.
  const request = { ...backup, before: parseWhen(keep) }
  const accepted = await confirmPlan(shell, {
    title: 'Prune the backup',
    text: `Removes the versions that were replaced or deleted before ${formatTime(request.before)}. This cannot be undone.`,
    answer: { label: 'Prune', style: 'destructive' },
    slow: true,
    plan: (signal, onProgress) => backupThread(context).run('planPrune', request, { signal, onProgress }),
    outline: (plan) => ({
      heading: pruneHeading(plan),
      lines: plan.sessions
        .filter(losesSomething)
        .map((one) => ({ text: one.label, detail: '', remark: lossWords(one) })),
      acceptable: plan.sessions.length > 0,
    }),
  })
  if (!accepted) return
  const { summary, notes } = await work.watch('Pruning', (options) =>
    backupThread(context).run('prune', { ...request, shown: accepted.plan }, options),
  )
  shell.notify({ text: summary, notes: [...new Set([...made.notes, ...notes])], failed: made.incomplete })
}

export async function backUp(context: Context): Promise<void> {
  const { state, shell, work } = context
  const folder = await backupField(context)
  const verify = checkBox('Verify every file of the backup')
  const prune = checkBox('Then prune old versions, keeping')
  const age = named('Entry', 'Age')
  age.setText('90 days')

  const accepted = await confirmPlan(shell, {
    title: 'Back up to a folder',
    text: 'Adds what has changed to a compressed backup, without your sign-ins. OpenCode can stay open.',
    options: [folder.widget, verify, row('roomy', prune, age)],
    focus: folder.entry,
    answer: { label: 'Back up', style: 'suggested' },
    slow: true,
    harmless: true,
    async plan(signal) {
      const request = { store: state.now.db, folder: folder.require('Type or choose a folder, best on another disk.') }
      const wanted = { request, verifying: verify.getActive(), keep: prune.getActive() ? age.getText() : undefined }
      if (wanted.keep !== undefined) parseWhen(wanted.keep)
      return { ...wanted, found: await backupThread(context).run('planBackup', request, { signal }) }
    },
    outline: ({ found, verifying, keep }) => backupOutline(found, verifying, keep !== undefined),
  })
  if (!accepted) return
  const { request, verifying, keep } = accepted.plan
  const made = await work.watch('Backing up', (options) =>
    backupThread(context).run(verifying ? 'verifyBackup' : 'backUp', request, options),
  )
  shell.notify({ text: made.summary, notes: made.notes, failed: made.incomplete })
  if (keep !== undefined) await askAndPrune(context, request, keep, made)
}

function syncOutline(plan: SyncPlan, { due }: BackupPlan): Outline {
  const marks = plan.marks.map((mark) => ({ text: mark.label, detail: markWords(mark) }))
  const sent = due > 0 ? `This would send ${plural(due, 'session')}.` : 'There is nothing to send.'
  const taken = plan.sessions.length + marks.length > 0 ? 'These would change in this store:' : NOTHING_TO_SYNC
  return { ...incomingOutline(`${sent} ${taken}`, plan, marks), acceptable: true }
}

function folderMap(there: string, [here]: string[]): Record<string, string> {
  if (there === '' && here === undefined) return {}
  if (!isAbsolute(there)) throw new UsageError('Give the full path that the project has on the other machine.')
  if (here === undefined || !isFolder(here)) throw new UsageError('Choose the folder that the project has here.')
  return { [resolve(there)]: here }
}

export async function sync(context: Context): Promise<void> {
  const { shell, changer } = context
  const folder = await backupField(context)
  const there = wide(named('Entry', 'Project folder on the other machine'))
  there.setPlaceholderText('Optional: a project’s path there')
  const here = new PathField(shell.window, { name: 'Project folder here', placeholder: 'and its folder here' })

  const accepted = await confirmPlan(shell, {
    title: 'Sync with other machines',
    text: 'Goes through a backup folder that they share. Nothing is overwritten, and Undo takes back what came in.',
    options: [folder.widget, row('spaced', there, here.widget)],
    focus: folder.entry,
    answer: { label: 'Sync', style: 'suggested' },
    slow: true,
    async plan(signal, onProgress) {
      const wanted = {
        folder: folder.require('Type or choose the folder that the machines share.'),
        map: folderMap(there.getText().trim(), here.paths),
      }
      const [thread, request] = [backupThread(context), { ...changer.request, ...wanted }]
      const found = await thread.run('planSync', request, { signal, onProgress })
      return { wanted, found, sent: await thread.run('planBackup', request, { signal }) }
    },
    outline: ({ found, sent }) => syncOutline(found, sent),
  })
  if (!accepted) return
  await changer.change('Syncing', (_, request, options) =>
    backupThread(context).run('sync', { ...request, ...accepted.plan.wanted }, options),
  )
}
