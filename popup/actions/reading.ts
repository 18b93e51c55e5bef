import type * as OthersJobs from '../jobs/reader/others.ts'
import type { ReaderHost } from '../widgets/reader/reader.ts'
import type { Context } from './context.ts'

/** What the reader's buttons do outside it. */
export function readerHost({
  state,
  shell,
  work,
  threads,
}: Pick<Context, 'state' | 'shell' | 'work' | 'threads'>): ReaderHost {
  return {
    copy: (text, what) => shell.copy(text, what),
    othersThatChanged(path, sessionId) {
      const thread = threads.get<typeof OthersJobs>('reader/others')
      const request = { store: state.now.db, path, sessionId }
      return work.watch('Looking for other sessions', (options) => thread.run('othersThatChanged', request, options))
    },
  }
}
