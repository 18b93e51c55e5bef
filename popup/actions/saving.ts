import { pathToFileURL } from 'node:url'
import { UserError } from '../../src/support/errors.ts'
import { withTilde } from '../../src/support/paths.ts'
import { type Item, idsOf } from '../jobs/item.ts'
import type * as SavingJobs from '../jobs/saving.ts'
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

async function save(context: Context, title: string, job: keyof typeof SavingJobs, items: Item[]): Promise<void> {
  const { state, shell, work, threads } = context
  const thread = threads.get<typeof SavingJobs>('saving')
  const bySource = Map.groupBy(items, ({ source }) => JSON.stringify(source))
  for (const group of bySource.values()) {
    const { db: store, generation } = group[0]?.source ?? { db: state.now.db }
    // A stranded session is exported in the format that the OpenCode in use can import.
    const format = state.now.storeInfo.generation
    const request = { store, generation, format, ids: idsOf(group) }
    const saved = await work.watch(title, (options) => thread.run(job, request, options))
    announceSaved(shell, saved.summary, saved.open, saved.notes)
  }
}

export function saveTranscripts(context: Context, items: Item[]): Promise<void> {
  return save(context, 'Writing the transcript', 'saveTranscripts', items)
}

export function saveExports(context: Context, items: Item[]): Promise<void> {
  return save(context, 'Exporting', 'exportSessions', items)
}
