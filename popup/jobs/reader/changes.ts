// The files that a session and its sub-agents changed, and the diffs of one of them.
import { dirname, resolve } from 'node:path'
import { type FileChange, fileChanges } from '../../../src/model/diff.ts'
import type { Message } from '../../../src/model/message.ts'
import { requireSession } from '../../../src/opencode/sessions/lookup.ts'
import { treeIds } from '../../../src/opencode/sessions/tree.ts'
import { formatTime } from '../../../src/support/format.ts'
import { withTilde } from '../../../src/support/paths.ts'
import type { Task } from '../../../src/support/task.ts'
import { oneLine } from '../../../src/support/text.ts'
import { countLines, diffPieces } from './diffs.ts'
import { matcher } from './highlight.ts'
import { type SessionAddress, withSession } from './page.ts'
import { countBadges, type LineCounts, type Page, type Piece, pageOf, type Range, rowsOf } from './rows.ts'
import { walk } from './survey.ts'
import { coloured } from './syntax.ts'
import { shortPath } from './tools.ts'

export interface ChangedFile extends LineCounts {
  path: string
  name: string
  /** The messages that changed it, oldest first. */
  edits: { sessionId: string; messageId: string; time: number; reverted: boolean }[]
}

/** By absolute path. A call that failed changed nothing. */
function changesIn({ parts }: Message, directory: string): Map<string, FileChange[]> {
  const changes = parts.flatMap((part) =>
    part.type === 'tool' && part.status === 'completed' ? fileChanges(part) : [],
  )
  return Map.groupBy(changes, ({ path }) => resolve(directory, path))
}

/** The session's own folder, unless no file is in it, as after a move: then the deepest that holds them all. */
function folderOf(paths: string[], directory: string): string {
  const holds = (folder: string) => (path: string) => path.startsWith(`${folder}/`)
  if (paths.some(holds(directory))) return directory
  let folder = dirname(paths[0] ?? '/')
  while (folder !== '/' && !paths.every(holds(folder))) folder = dirname(folder)
  return folder === '/' ? directory : folder
}

export function changedFiles(request: SessionAddress, task: Task): Promise<{ folder: string; files: ChangedFile[] }> {
  return withSession(request, async (store) => {
    const { directory } = requireSession(store, request.sessionId)
    const files = new Map<string, Omit<ChangedFile, 'name'>>()
    for await (const { session, message, reverted } of walk(store, treeIds(store, request.sessionId), task)) {
      for (const [path, changes] of changesIn(message, session.directory)) {
        const file = files.get(path) ?? { path, added: 0, removed: 0, edits: [] }
        const { added, removed } = countLines(reverted ? [] : changes)
        file.added += added
        file.removed += removed
        file.edits.push({ sessionId: session.id, messageId: message.id, time: message.created, reverted })
        files.set(path, file)
      }
    }
    for (const { edits } of files.values()) edits.sort((a, b) => a.time - b.time)
    const folder = folderOf([...files.keys()], directory)
    const named = [...files.values()].map((file) => ({ ...file, name: shortPath(file.path, folder) }))
    return { folder: oneLine(withTilde(folder)), files: named.sort((a, b) => a.name.localeCompare(b.name)) }
  })
}

/** An entry for each edit, after the pieces of `lead`. */
export function readDiffs(request: SessionAddress & { file: ChangedFile; lead: Piece[]; at: Range }): Promise<Page> {
  const { file, lead } = request
  const style = { colour: coloured, match: matcher(undefined) }
  return withSession(request, (store) =>
    pageOf(file.edits.length + 1, request.at, (index) => {
      const edit = file.edits[index - 1]
      const message = edit && store.reader.message(edit.messageId)
      if (!edit || !message) return { index, rows: rowsOf(index, edit ? [] : lead) }
      const { sessionId, messageId, time, reverted } = edit
      const changes = changesIn(message, requireSession(store, sessionId).directory).get(file.path) ?? []
      const notes = [formatTime(time), sessionId !== request.sessionId && 'by a sub-agent', reverted && 'reverted']
      const link: Piece = {
        kind: 'link',
        title: `Change ${index} of ${file.edits.length}`,
        detail: notes.filter(Boolean).join(' · '),
        badges: countBadges(countLines(changes)),
        target: { sessionId, messageId },
      }
      return {
        index,
        rows: rowsOf(index, [link, ...changes.flatMap((change) => diffPieces(change, file.name, style))]),
      }
    }),
  )
}
