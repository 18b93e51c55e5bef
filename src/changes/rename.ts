import { quoted } from '../model/naming.ts'
import { listSessions } from '../opencode/sessions/listing.ts'
import { realTitle, requireSession } from '../opencode/sessions/lookup.ts'
import { type Store, withStore } from '../opencode/store.ts'
import { UsageError } from '../support/errors.ts'
import { formatCount, plural } from '../support/format.ts'
import { maskSecrets } from '../support/secrets.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { oneLine } from '../support/text.ts'
import { runChange } from './change.ts'
import { applyEdits } from './edits/edits.ts'
import { type Guard, openGuard } from './workspace/guard.ts'
import type { ChangeRequest, ChangeResult, SessionsRequest } from './workspace/workspace.ts'

const TITLE_LIMIT = 1000

export async function rename(
  request: ChangeRequest & { id: string; title: string },
  task: Task = UNWATCHED,
): Promise<ChangeResult> {
  const title = request.title.trim()
  if (title === '') throw new UsageError('The title is empty; type a new one.')
  if (title.length > TITLE_LIMIT) {
    throw new UsageError(
      `The title has ${formatCount(title.length)} characters and the limit is ${formatCount(TITLE_LIMIT)}; shorten it.`,
    )
  }

  return runChange(request, task, async (workspace) => {
    const session = requireSession(workspace.store, request.id)
    if (session.title === title)
      return { changeId: null, summary: `Nothing changed: its title is already ${quoted(title)}.`, ids: [] }
    const made = await applyEdits(workspace, 'rename', [{ session, set: { title, time_updated: Date.now() } }])
    return { ...made, summary: `Renamed ${quoted(session.label)} to ${quoted(title)}.` }
  })
}

const MADE_TITLE_LENGTH = 70
/** Code blocks, tags such as `<task>`, and the marks that start a heading, quote or list item. */
const MARKUP =
  /```[\s\S]*?(?:```|(?![\s\S]))|^[ \t]*<\/?[\w-]+>|<\/[\w-]+>[ \t]*$|^[ \t]*(?:#{1,6}|>|[-*]) |\*\*(?=\p{L})|(?<=\p{L}:?)\*\*/gmu
const hasWords = (line: string): boolean => /[\p{L}\p{N}]/u.test(line)

/** One line that ends at a word. Null where the prompt has no words. */
export function titleFrom(prompt: string): string | null {
  const masked = maskSecrets(prompt)
  const line = [masked.replace(MARKUP, ''), masked.replaceAll('```', ' ')]
    .map((text) => oneLine(text, MADE_TITLE_LENGTH))
    .find(hasWords)
  return realTitle(line?.replace(/[,;:]? \S{0,20}…$/, '…'))
}

export interface NewTitle {
  id: string
  title: string
  updated: number
}

/** A session that is at work is left to OpenCode, which may be making its title just now. */
async function newTitles(store: Store, guard: Guard, ids?: readonly string[]): Promise<NewTitle[]> {
  await guard.refresh()
  const atWork = guard.protections()
  return listSessions(store, { ids }).sessions.flatMap(({ id, title: own, updated }) => {
    const title = own === null && !atWork.has(id) && titleFrom(store.reader.firstPrompt(id) ?? '')
    return title ? { id, title, updated } : []
  })
}

export function planTitles({ store: path }: ChangeRequest): Promise<{ sessions: NewTitle[] }> {
  return withStore(path, async (store) => ({ sessions: await newTitles(store, await openGuard(store, {})) }))
}

/** Titles those of `ids` that are still untitled, as one change. They keep their places in the list. */
export function renameUntitled({ store, ids }: SessionsRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange({ store }, task, async (workspace) => {
    const edits = (await newTitles(workspace.store, workspace.guard, ids)).map(({ id, title, updated }) => ({
      session: { id, label: title },
      set: { title, time_updated: updated },
    }))
    if (edits.length === 0) return { changeId: null, summary: 'There is nothing to rename.', ids: [] }
    const made = await applyEdits(workspace, 'rename', edits)
    return { ...made, summary: `Gave a title to ${plural(made.ids.length, 'session')}.` }
  })
}
