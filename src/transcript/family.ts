import type { Session } from '../store/model.ts'
import { childSessions } from '../store/sessions.ts'
import type { Store } from '../store/store.ts'

export interface Member {
  session: Session
  /** 0 for the session at the top. */
  depth: number
}

/** A session and all its sub-agents, each followed by its own, oldest first. A parent cycle is walked once. */
export function family(store: Store, root: Session): Member[] {
  const members: Member[] = []
  const pending = [{ session: root, depth: 0 }]
  for (let member = pending.pop(); member; member = pending.pop()) {
    members.push(member)
    for (const session of childSessions(store, member.session.id).reverse()) {
      if (session.id !== root.id) pending.push({ session, depth: member.depth + 1 })
    }
  }
  return members
}
