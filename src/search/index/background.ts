import { Background } from '../../support/background.ts'

const indexer = new Background<typeof import('./build.ts')>(new URL('./build.ts', import.meta.url))

/** On a thread of its own, so that searches go on answering. If it fails, searches scan and the next one tries again. */
export function indexInBackground(store: string): void {
  if (!indexer.idle) return
  indexer
    .run('buildIndex', { store })
    .catch(() => {})
    .finally(() => indexer.stop())
}
