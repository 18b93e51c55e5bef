import { nameText } from '../../src/model/filter.ts'
import { forEachSession } from '../../src/opencode/sessions/listing.ts'
import { findSession } from '../../src/opencode/sessions/lookup.ts'
import { ancestorIds } from '../../src/opencode/sessions/tree.ts'
import { fileVersion, type Store, withStore } from '../../src/opencode/store.ts'
import { fold } from '../../src/support/text.ts'
import { type Item, toItem } from './item.ts'

const MOST_MATCHES = 100

interface Subagent {
  id: string
  updated: number
  text: string
}

let known: { stamp: string; subagents: Subagent[] } | undefined

/** The window holds only top-level sessions; the rest are kept here from one key press to the next. */
function latestFirst(store: Store): Subagent[] {
  const stamp = `${store.path} ${fileVersion(store.path)}`
  if (known?.stamp !== stamp) {
    known = undefined
    const subagents: Subagent[] = []
    forEachSession(store, 'subagents', (session) => {
      subagents.push({ id: session.id, updated: session.updated, text: nameText(session) })
    })
    known = { stamp, subagents: subagents.sort((a, b) => b.updated - a.updated) }
  }
  return known.subagents
}

/** The latest sub-agents whose title or id matches, with the sessions between them and the top, by parent. */
export function findSubagents({ store: path, query }: { store: string; query: string }): Promise<Map<string, Item[]>> {
  return withStore(path, (store) => {
    const typed = fold(query.trim())
    const matches = latestFirst(store).filter(({ text }) => text.includes(typed))
    const ids = new Set(matches.slice(0, MOST_MATCHES).flatMap(({ id }) => [id, ...ancestorIds(store, id)]))
    const byParent = new Map<string, Item[]>()
    for (const session of [...ids].flatMap((id) => findSession(store, id) ?? [])) {
      if (session.parentId) byParent.set(session.parentId, [...(byParent.get(session.parentId) ?? []), toItem(session)])
    }
    return byParent
  })
}
