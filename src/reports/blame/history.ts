// What sessions did to one file.

import { dirname, relative, resolve } from 'node:path'
import { type FileUseRow, usesOfFiles } from '../../cache/file-uses.ts'
import { readProblems } from '../../cache/totals.ts'
import { type FileChange, fileChanges } from '../../model/diff.ts'
import type { SessionFilter } from '../../model/filter.ts'
import type { Message, ToolCall } from '../../model/message.ts'
import type { Session } from '../../model/session.ts'
import { linesRead, touchedFiles } from '../../model/tool-calls.ts'
import { type Outline, readMessages, readOutline, revertedMessageId } from '../../opencode/messages/conversation.ts'
import type { Placed } from '../../opencode/projects/projects.ts'
import { messageIdsBetween } from '../../opencode/sessions/activity.ts'
import { filterLookups } from '../../opencode/sessions/listing.ts'
import { findSession } from '../../opencode/sessions/lookup.ts'
import type { Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import type { Task } from '../../support/task.ts'
import { SameFile } from './places.ts'

export interface FileEdit {
  session: Session
  messageId: string
  partId: string
  tool: string
  time: number
  change: FileChange
  /** Its turn was undone in OpenCode. */
  reverted: boolean
  /** It is known only from a fork's copy, since the session that made it is gone. */
  copied: boolean
  /** The lines that the session had read of the file from `since` on, call by call. */
  readBefore(since: number): string[][]
}

export class FileHistory {
  readonly #store: Store
  readonly #facts: Database
  readonly #isWanted: (session: Placed) => boolean
  readonly #sessions = new Map<string, Session | undefined>()
  readonly #task: Task
  readonly #outlines = new Map<string, Outline>()

  constructor(store: Store, facts: Database, project: SessionFilter['project'], task: Task) {
    this.#store = store
    this.#facts = facts
    this.#isWanted = project === undefined ? () => true : filterLookups(store).inProject(project)
    this.#task = task
  }

  /** Newest first, read as they are asked for. Where a patch renamed the file, it goes on under the earlier name. */
  *edits(file: SameFile, before = Infinity): Generator<FileEdit> {
    const rows = file.suffixes
      .flatMap((suffix) => usesOfFiles(this.#facts, suffix))
      .filter(({ time }) => time < before)
      .sort((a, b) => b.time - a.time)
    const changing = rows.filter(({ changed }) => changed)
    let lastTime = Infinity
    for (const [index, row] of changing.entries()) {
      this.#task.progress('Reading changes', index, changing.length)
      // A fork's copy keeps the time of its original, and counts only where that is gone.
      const session = row.copied && row.time === lastTime ? undefined : this.#session(row.sessionId)
      if (!session || !file.is(row.path, session)) continue
      lastTime = row.time
      const { time, copied } = row
      const absolute = (named: string): string => resolve(session.directory, named)
      const isFile = (named: string | null): boolean => named !== null && absolute(named) === row.path
      for (const { message, call } of this.#calls(row).reverse()) {
        for (const change of fileChanges(call).filter(({ path, movedFrom }) => isFile(path) || isFile(movedFrom))) {
          const reverted = this.#isReverted(message)
          const readBefore = (since: number): string[][] =>
            this.#linesRead(
              session,
              rows.filter(
                (read) =>
                  read.sessionId === session.id && read.path === row.path && read.time >= since && read.time < time,
              ),
            )
          yield {
            session,
            messageId: message.id,
            partId: call.id,
            tool: call.name,
            time,
            change,
            reverted,
            copied,
            readBefore,
          }
          if (change.movedFrom === null || isFile(change.movedFrom) || reverted) continue
          const earlierName = resolve(dirname(file.path), relative(dirname(row.path), absolute(change.movedFrom)))
          return yield* this.edits(new SameFile(this.#store, earlierName), time)
        }
      }
    }
  }

  /** Why messages that may have changed the file could not be read. */
  problems(file: SameFile): string[] {
    return readProblems(this.#facts, (placed) => this.#isWanted(placed) && file.isNear(placed))
  }

  /** What the user last typed before a message. For a sub-agent, that is the task which it was given. */
  promptBefore({ session, messageId }: FileEdit): { id: string; text: string } | null {
    const { ids } = this.#outline(session.id)
    for (const { id, role, parts } of readMessages(this.#store, ids.slice(0, ids.indexOf(messageId)).reverse())) {
      const typed = parts.flatMap((part) => (part.type === 'text' && !part.synthetic ? part.text : []))
      if (role === 'user' && typed.length > 0) return { id, text: typed.join('\n') }
    }
    return null
  }

  #session(id: string): Session | undefined {
    if (!this.#sessions.has(id)) {
      const session = findSession(this.#store, id)
      this.#sessions.set(id, session && this.#isWanted(session) ? session : undefined)
    }
    return this.#sessions.get(id)
  }

  #calls({ sessionId, time }: FileUseRow): { message: Message; call: ToolCall & { id: string } }[] {
    return [...readMessages(this.#store, messageIdsBetween(this.#store, sessionId, time, time + 1))].flatMap(
      (message) =>
        message.parts.flatMap((call) => (call.type === 'tool' && call.status === 'completed' ? { message, call } : [])),
    )
  }

  #linesRead({ directory }: Session, rows: FileUseRow[]): string[][] {
    return rows.flatMap((row) =>
      this.#calls(row)
        .filter(({ call }) => touchedFiles(call).some(({ path }) => resolve(directory, path) === row.path))
        .map(({ call }) => linesRead(call)),
    )
  }

  #isReverted({ id, sessionId }: Message): boolean {
    if (revertedMessageId(this.#store, sessionId) === null) return false
    const { ids, revertedFrom } = this.#outline(sessionId)
    return ids.indexOf(id) >= revertedFrom
  }

  #outline(sessionId: string): Outline {
    const outline = this.#outlines.get(sessionId) ?? readOutline(this.#store, sessionId)
    this.#outlines.set(sessionId, outline)
    return outline
  }
}
