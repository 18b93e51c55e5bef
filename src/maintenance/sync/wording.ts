// A sync's plan, in the words that the CLI and the window share.
import { quoted } from '../../model/naming.ts'
import { shownTags } from '../../model/tags.ts'
import type { MarkName } from '../../state/marks.ts'
import { strings } from '../../support/narrow.ts'
import { oneLine } from '../../support/text.ts'
import type { PlannedMark } from './sync.ts'

export const NOTHING_TO_SYNC = 'A sync would change nothing in this store.'

const MARK_WORDS: Record<MarkName, (value: unknown) => string> = {
  title: (title) => `renamed to ${quoted(oneLine(String(title)))}`,
  archived: (archived) => (archived ? 'archived' : 'restored'),
  pinned: (pinned) => (pinned ? 'pinned' : 'unpinned'),
  tags: (tags) => (tags ? `tagged ${oneLine(shownTags(strings(tags)))}` : 'left without tags'),
}

/** It completes "It would be …". */
export const markWords = ({ name, value }: PlannedMark): string => MARK_WORDS[name](value)
