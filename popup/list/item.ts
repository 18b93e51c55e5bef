import { filterText } from '../../src/store/listing.ts'
import type { Generation, Session } from '../../src/store/model.ts'

export type Place = 'working' | 'archived' | 'trash' | 'stranded'

/** Where a conversation is read from. */
export interface Source {
  db: string
  generation?: Generation
}

/** A session as the list shows it. */
export interface Item extends Pick<Session, 'id' | 'label' | 'directory' | 'created' | 'updated'> {
  place: Place
  /** What the search box is matched against. */
  text: string
  /** The directory that stands for its project. */
  project: string
  subagents: number
  pinned?: boolean
  folderMissing?: boolean
  /** Its size or cost, while the list is sorted by that. */
  amount?: string
  /** Stands in place of the message count, for a session that is not in the store. */
  note?: string
  /** A line under the title: why it is stranded. */
  remark?: string
  /** Set where it is not the window's own store. */
  source?: Source
}

export function toItem(session: Session): Item {
  const { id, label, directory, created, updated } = session
  const place = session.archived === null ? 'working' : 'archived'
  return { id, label, directory, created, updated, place, text: filterText(session), project: directory, subagents: 0 }
}

export function isInStore(item: Item): boolean {
  return item.place === 'working' || item.place === 'archived'
}
