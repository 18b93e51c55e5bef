// The picker's search. Titles match at once, and sessions whose conversations match join the list below them.

import { indexInBackground } from '../search/index/background.ts'
import type { Background } from '../support/background.ts'
import { describeError } from '../support/errors.ts'
import type { PickerItem, TuiContext } from './context.ts'
import type { Conversations } from './jobs.ts'
import { matching } from './matching.ts'

/** So long after a key, if no other follows, the search starts. */
const PAUSE_MS = 60

interface Answer extends Pick<Conversations, 'found'> {
  /** What it is the answer to. */
  typed: string
  /** It takes the place of the dialog's title. */
  notice: string
}

export interface ConversationSearch {
  /** The dialog calls it for each key, and again when an answer comes. */
  filter(typed: string, choices: PickerItem[]): PickerItem[]
  title(): string
  stop(): void
}

export function conversationSearch(
  { storage }: TuiContext,
  background: Background<typeof import('./jobs.ts')>,
  store: string,
): ConversationSearch {
  const none: Answer = { typed: '', found: [], notice: '' }
  const [answer, update] = storage.memory<Answer>('picker-search', { initial: { ...none } })
  const show = (changes: Partial<Answer>): void => update((draft) => void Object.assign(draft, none, changes))
  let asked: { typed: string; timer: NodeJS.Timeout; cancel: AbortController } | undefined
  show({})

  function stop(): void {
    clearTimeout(asked?.timer)
    asked?.cancel.abort()
  }

  async function ask(typed: string, signal: AbortSignal): Promise<void> {
    try {
      const { found, unindexed, notes } = await background.run('searchConversations', { store, typed }, { signal })
      if (unindexed > 0) indexInBackground(store)
      if (!signal.aborted) show({ typed, found, notice: notes.join(' ') })
    } catch (error) {
      if (!signal.aborted) show({ typed, notice: describeError(error) })
    }
  }

  function filter(typed: string, choices: PickerItem[]): PickerItem[] {
    if (typed !== (asked?.typed ?? '')) {
      stop()
      const cancel = new AbortController()
      asked = { typed, cancel, timer: setTimeout(ask, PAUSE_MS, typed, cancel.signal) }
    }
    // An answer to earlier keys is not shown, since a key could then act on a session that no longer matches.
    const details = new Map(answer.typed === typed ? answer.found.map(({ id, details }) => [id, [...details]]) : [])
    const byTitle = matching(typed, choices)
    const byId = new Map(choices.map((choice) => [choice.value, choice]))
    for (const { value } of byTitle) details.delete(value)
    const others = Array.from(details).flatMap(([id, lines]) => {
      const choice = byId.get(id)
      return choice ? { ...choice, details: lines } : []
    })
    return [...byTitle, ...others]
  }

  return { filter, stop, title: () => answer.notice || 'Sessions' }
}
