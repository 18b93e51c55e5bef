import { basename } from 'node:path'
import type { StoreFile } from '../../src/maintenance/recovery/stores.ts'
import { formatBytes, plural, relativeTime } from '../../src/support/format.ts'
import { withTilde } from '../../src/support/paths.ts'
import { oneLine } from '../../src/support/text.ts'
import type * as RecoveringJobs from '../jobs/recovering.ts'
import { Dialog } from '../widgets/toolkit/dialog.ts'
import type { Widget } from '../widgets/toolkit/gtk.ts'
import { centred, column, label, line, named, row, styled, wide } from '../widgets/toolkit/widgets.ts'
import type { Context } from './context.ts'
import { handOver } from './instance.ts'

const KINDS: Record<StoreFile['kind'], string> = {
  release: "OpenCode's store",
  channel: 'Another channel',
  other: 'Another store',
  snapshot: 'Snapshot',
  json: 'From before OpenCode 1.2; see Stranded',
}

function storeButton(file: StoreFile, choose: () => void): Widget {
  const name = oneLine(basename(file.path))
  const facts = [
    KINDS[file.kind],
    plural(file.sessions, 'session'),
    formatBytes(file.bytes),
    relativeTime(file.modified),
  ]
  const text = column('', line(name, 'strong'), line(oneLine(file.problem ?? facts.join(' · ')), 'dim small'))
  const button = styled(named('Button', name), 'choice')
  button.setChild(row('roomy', wide(text), ...(file.inUse ? [centred(label('Shown now', 'badge accent'))] : [])))
  button.setTooltipText(oneLine(withTilde(file.path), 400))
  button.setSensitive(file.problem === null && file.kind !== 'json')
  return button.on('clicked', choose)
}

export async function switchStore(context: Context): Promise<void> {
  const { state, shell, work, threads, firstStore } = context
  const thread = threads.get<typeof RecoveringJobs>('recovering')
  const list = (store: string): Promise<StoreFile[]> =>
    work.watch('Looking for stores', () => thread.run('listStores', { store }))
  const files = await list(state.now.db)
  // One that only --db led to is in no list, and there must be a way back to it.
  if (firstStore !== state.now.db) {
    const first = (await list(firstStore)).find(({ inUse }) => inUse)
    if (first && !files.some(({ path }) => path === first.path)) files.push({ ...first, inUse: false })
  }

  const content = column('spaced', ...files.map((file) => storeButton(file, () => dialog.choose(file))))
  const text = files.length > 1 ? undefined : 'There is no other store on this account.'
  const dialog = new Dialog<StoreFile>(shell, { title: 'Switch store', text, content, answers: [], width: 540 })
  const chosen = await dialog.answer
  if (!chosen || chosen.inUse) return
  if (await handOver(chosen.path, undefined)) shell.notify({ text: 'That store is open in another window.' })
  else state.switchStore(chosen.path)
}

/** For work that may replace the store's file. Meanwhile the window takes no input and has no connection to it. */
export async function withStoreAlone<Result>(
  { shell, work, threads, follower }: Context,
  job: () => Promise<Result>,
): Promise<Result> {
  const unblock = shell.block()
  await work.finish()
  const resume = await follower.pause()
  await threads.cancelAll()
  try {
    return await job()
  } finally {
    resume()
    unblock()
  }
}
