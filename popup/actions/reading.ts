import type * as OthersJobs from '../jobs/reader/others.ts'
import type { ReaderHost } from '../widgets/reader/reader.ts'
import type { Context } from './context.ts'

/** What the reader's buttons do outside it. */
export function readerHost(context: () => Context): ReaderHost {
  return {
    copy: (text, what) => context().shell.copy(text, what),
    othersThatChanged(path, sessionId) {
      const { state, work, threads } = context()
      const thread = threads.get<typeof OthersJobs>('reader/others')
      const request = { store: state.now.db, path, sessionId }
      return work.watch('Looking for other sessions', (options) => thread.run('othersThatChanged', request, options))
    },
  }
}
