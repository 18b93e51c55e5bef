import { pathToFileURL } from 'node:url'
import { UserError } from '../../src/support/errors.ts'
import { withTilde } from '../../src/support/paths.ts'
import { type Item, idsOf } from '../jobs/item.ts'
import type * as SavingJobs from '../jobs/saving.ts'
import { ask } from '../widgets/toolkit/dialog.ts'
import { Gio, launchContext } from '../widgets/toolkit/gtk.ts'
import type { Shell } from '../widgets/toolkit/shell.ts'
import type { Context } from './context.ts'

function openFile(path: string): void {
  try {
    Gio.appInfoLaunchDefaultForUri(pathToFileURL(path).href, launchContext())
  } catch {
    throw new UserError(`No program is set to open ${withTilde(path)}; choose one in your file manager.`)
  }
}

export function announceSaved(shell: Shell, text: string, path: string, notes: string[] = []): void {
  shell.notify({ text, notes, action: { label: 'Open', run: () => openFile(path) } })
}

type Job = keyof typeof SavingJobs

const TITLES: Record<Job, string> = { saveTranscripts: 'Writing the transcript', exportSessions: 'Exporting' }

async function save(context: Context, job: Job, items: Item[], mask = false): Promise<void> {
  const { state, shell, work, threads } = context
  const thread = threads.get<typeof SavingJobs>('saving')
  const bySource = Map.groupBy(items, ({ source }) => JSON.stringify(source))
  for (const group of bySource.values()) {
    const { db: store, generation } = group[0]?.source ?? { db: state.now.db }
    // A stranded session is exported in the format that the OpenCode in use can import.
    const format = state.now.storeInfo.generation
    const request = { store, generation, format, ids: idsOf(group), mask }
    const saved = await work.watch(TITLES[job], (options) => thread.run(job, request, options))
    announceSaved(shell, saved.summary, saved.open, saved.notes)
  }
}

export function saveTranscripts(context: Context, items: Item[]): Promise<void> {
  return save(context, 'saveTranscripts', items)
}

export function saveExports(context: Context, items: Item[]): Promise<void> {
  return save(context, 'exportSessions', items)
}

export async function saveMasked(context: Context, items: Item[]): Promise<void> {
  const job = await ask<Job>(context.shell, {
    title: 'Save without secrets',
    text: "Leaves out keys, tokens and passwords, and shortens your home folder's path. Read it before you send it: other private matters stay in.",
    answers: [
      { label: 'Export.json', value: 'exportSessions' },
      { label: 'Transcript.md', value: 'saveTranscripts', style: 'suggested' },
    ],
  })
  if (job) await save(context, job, items, true)
}
