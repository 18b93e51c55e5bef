import { pathToFileURL } from 'node:url'
import { UserError } from '../../src/support/errors.ts'
import { withTilde } from '../../src/support/paths.ts'
import type { App } from '../app.ts'
import type * as SavingJobs from '../jobs/saving.ts'
import { type Item, idsOf } from '../list/item.ts'
import { Gio, launchContext } from '../toolkit/gtk.ts'
import type { Shell } from '../toolkit/shell.ts'

function openFile(path: string): void {
  try {
    Gio.appInfoLaunchDefaultForUri(pathToFileURL(path).href, launchContext())
  } catch {
    throw new UserError(`No program is set to open ${withTilde(path)}; choose one in your file manager.`)
  }
}

export function announceSaved(shell: Shell, text: string, path: string, notes: string[] = []): Promise<void> {
  return shell.notify({ text, notes, action: { label: 'Open', run: () => openFile(path) } })
}

async function save(app: App, title: string, job: keyof typeof SavingJobs, items: Item[]): Promise<void> {
  const { work } = await app.controls
  const thread = work.thread<typeof SavingJobs>('saving')
  const bySource = Map.groupBy(items, ({ source }) => JSON.stringify(source))
  for (const group of bySource.values()) {
    const { db: store, generation } = group[0]?.source ?? { db: app.catalog.db }
    // A stranded session is exported in the format that the OpenCode in use can import.
    const format = app.catalog.standing.generation
    const request = { store, generation, format, ids: idsOf(group) }
    const saved = await work.watch(app.shell, title, (options) => thread.run(job, request, options))
    await announceSaved(app.shell, saved.summary, saved.open, saved.notes)
  }
}

export function saveTranscripts(app: App, items: Item[]): Promise<void> {
  return save(app, 'Writing the transcript', 'saveTranscripts', items)
}

export function saveExports(app: App, items: Item[]): Promise<void> {
  return save(app, 'Exporting', 'exportSessions', items)
}
