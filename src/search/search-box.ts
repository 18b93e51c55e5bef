// The search behind the picker's box and the window's, where filters are typed among the words.
import { listSessions } from '../opencode/sessions/listing.ts'
import { withStore } from '../opencode/store.ts'
import type { Task } from '../support/task.ts'
import { hasFilters } from './query/filters.ts'
import type { SearchRequest, SearchResult } from './query/request.ts'
import { parseTypedSearch } from './query/typed.ts'
import { search } from './search.ts'

export interface BoxResult extends Pick<SearchResult, 'groups' | 'more' | 'unindexed' | 'skipped' | 'otherStores'> {
  /** What was typed, less the filters. */
  words: string
}

/** A typed filter takes the place of the request's own. Where there is nothing to search for yet, nothing is found. */
export async function searchTyped(request: SearchRequest, task: Task): Promise<BoxResult> {
  const { query, filters } = await withStore(request.store, (store) =>
    parseTypedSearch(request.query, () => listSessions(store).sessions.map(({ directory }) => directory)),
  )
  // A tag alone is answered by the list itself, which has no limit.
  if (query === '' && !hasFilters({ ...filters, tag: undefined }))
    return { words: '', groups: [], more: false, unindexed: 0, skipped: [], otherStores: [] }
  return { ...(await search({ ...request, ...filters, query }, task)), words: query }
}
