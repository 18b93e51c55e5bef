import type { StrandedRequest } from '../../src/maintenance/recovery/stranded.ts'
import { searchText } from '../../src/model/filter.ts'
import type { Generation, Session } from '../../src/model/session.ts'

export type Place = 'working' | 'archived' | 'trash' | 'stranded'

/** Where a conversation is read from. */
export interface ItemOrigin {
  db: string
  generation?: Generation
  /** Set where `db` is a backup folder: what finds the session in it. */
  backup?: StrandedRequest & { id: string }
}

/** A place in a conversation where the search text was found. */
export interface Hit {
  /** The listed session; `sessionId` is that one or one of its sub-agents. */
  id: string
  sessionId: string
  messageId: string | undefined
  markup: string
  /** Whether nothing but the session's own title matches. */
  onlyTitle: boolean
  /** What to mark in the conversation: the words that were typed, and those that stood for them. */
  words: string
}

type Basics = Pick<Session, 'id' | 'label' | 'directory' | 'created' | 'updated'>

/** A session as the list shows it. */
export interface Item extends Basics, Pick<Session, 'projectId' | 'archived'> {
  place: Place
  /** What the search box is matched against. */
  text: string
  /** The directory that stands for its project. */
  project: string
  subagents: number
  pinned: boolean
  tags?: readonly string[]
  folderMissing: boolean
  /** Stands in place of the message count, for a session that is not in the store. */
  note?: string
  /** A line under the title: why it is stranded. */
  remark?: string
  /** Set where it is not the window's own store. */
  source?: ItemOrigin
}

export function newItem(session: Basics & Partial<Pick<Session, 'projectId'>>, place: Place): Item {
  const { id, label, directory, created, updated, projectId = '' } = session
  return {
    id,
    label,
    directory,
    created,
    updated,
    projectId,
    archived: null,
    place,
    text: searchText(session),
    project: directory,
    subagents: 0,
    pinned: false,
    folderMissing: false,
  }
}

export function toItem(session: Session): Item {
  const { archived } = session
  return Object.assign(newItem(session, archived === null ? 'working' : 'archived'), { archived })
}

export function isInStore(item: Item): boolean {
  return item.place === 'working' || item.place === 'archived'
}

export function idsOf(items: Item[]): string[] {
  return items.map(({ id }) => id)
}
