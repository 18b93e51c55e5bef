import { countKinds, countTools, type FileUse, filesOf, noCounts, problemsOf } from '../../model/counts.ts'
import type { Message } from '../../model/message.ts'
import type { Session } from '../../model/session.ts'
import { isCopy, type SpendEntry, spendOf } from '../../model/spend.ts'
import { changedLines } from '../../model/tool-calls.ts'
import { readOutline } from '../../opencode/messages/conversation.ts'
import { checkoutRoot, type Place } from '../../opencode/sessions/activity.ts'
import type { Store } from '../../opencode/store.ts'
import type { Task } from '../../support/task.ts'

export interface Activity {
  prompts: number
  replies: number
  toolCalls: number
  shellCommands: number
  attachments: number
  compactions: number
  errors: number
  /** Messages that a staged revert hides. */
  reverted: number
  /** Messages that a fork took over from its source. They add nothing to its cost or time. */
  copied: number
}

/** What one pass over a session's messages gathers. */
class Reading {
  readonly counts = noCounts()
  readonly activity: Activity = {
    prompts: 0,
    replies: 0,
    toolCalls: 0,
    shellCommands: 0,
    attachments: 0,
    compactions: 0,
    errors: 0,
    reverted: 0,
    copied: 0,
  }
  readonly files = new Map<string, FileUse>()
  readonly lines = { additions: 0, deletions: 0 }
  readonly times: number[] = []
  readonly spend: SpendEntry[] = []
  readonly problems: string[] = []
  bytes = 0
  messages = 0
  compacted: number | null = null

  add(message: Message, session: Session & Place, reverted: boolean): void {
    this.bytes += message.bytes
    if (message.role === 'idle') return
    this.messages++
    this.problems.push(...problemsOf(message))
    countKinds(this.counts, message)
    countTools(this.counts, message)
    for (const { path, reads, changes } of filesOf(message, session)) {
      const earlier = this.files.get(path) ?? { reads: 0, changes: 0 }
      this.files.set(path, { path, reads: earlier.reads + reads, changes: earlier.changes + changes })
    }
    this.#countActivity(message)
    if (reverted) this.activity.reverted++
    if (message.role === 'compaction') this.compacted = message.created

    const copied = isCopy(message, session)
    if (copied) this.activity.copied++
    else this.times.push(message.created, message.completed ?? message.created)
    const entry = spendOf(message)
    if (entry && !copied) this.spend.push(entry)
  }

  #countActivity({ role, error, parts }: Message): void {
    const { activity, lines } = this
    if (role === 'user') activity.prompts++
    if (role === 'assistant') activity.replies++
    if (role === 'shell') activity.shellCommands++
    if (role === 'compaction') activity.compactions++
    if (error && role !== 'unreadable') activity.errors++
    for (const part of parts) {
      if (part.type === 'file') activity.attachments++
      if (part.type !== 'tool' || role === 'shell') continue
      activity.toolCalls++
      for (const { additions, deletions } of changedLines(part)) {
        lines.additions += additions
        lines.deletions += deletions
      }
    }
  }
}

export function readSession(store: Store, session: Session, task: Task): Reading {
  const { ids, revertedFrom } = readOutline(store, session.id)
  const reading = new Reading()
  const placed = { ...session, root: checkoutRoot(store, session) }
  let index = 0
  for (const message of store.reader.messagesForCounting(session.id)) {
    task.progress('Reading messages', index, ids.length)
    reading.add(message, placed, index++ >= revertedFrom)
  }
  return reading
}
