// Which sessions changed a file, and which wrote some of its lines.
import { readCache } from '../../cache/catch-up.ts'
import { FACTS } from '../../cache/facts.ts'
import { unifiedDiff } from '../../model/diff.ts'
import type { SessionFilter } from '../../model/filter.ts'
import type { Session } from '../../model/session.ts'
import { withStore } from '../../opencode/store.ts'
import { maskSecrets } from '../../support/secrets.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { authorsOf } from './authors.ts'
import { type FileEdit, FileHistory } from './history.ts'
import { looseKey } from './matching.ts'
import { SameFile } from './places.ts'
import { type LineRange, readTarget, type Target } from './target.ts'

export interface BlameRequest extends Target {
  store: string
  /** The most changes to return. */
  limit: number
  /** Only its sessions are looked at. */
  project?: SessionFilter['project']
  /** Leaves secrets in prompts and diffs. */
  raw?: boolean
}

export interface BlamedChange extends Pick<FileEdit, 'messageId' | 'partId' | 'tool' | 'time' | 'reverted' | 'copied'> {
  /** The one that made the call, which may be a sub-agent. */
  session: Session
  prompt: string | null
  promptId: string | null
  diff: string
  /** Those of the lines asked about that it wrote. */
  lines: LineRange[]
  /** The line of `diff`, counted from 0, at which those begin. */
  diffStart: number
}

export interface Blame extends Target {
  /** Newest first. With `lines`, only those that wrote any, and first the session that wrote most. */
  changes: BlamedChange[]
  /** Those of the lines asked about that no session wrote. */
  unattributed: LineRange[]
  /** Whether the limit left some out. */
  more: boolean
  /** Why some messages near the file could not be looked at. */
  problems: string[]
}

export async function blame(request: BlameRequest, task: Task = UNWATCHED): Promise<Blame> {
  const { path, limit, project, raw = false } = request
  const { text, lines } = readTarget(request, request.store)
  return withStore(request.store, (store) =>
    readCache(store, FACTS, { task }, (facts) =>
      store.transaction(() => {
        const history = new FileHistory(store, facts, project, task)
        const file = new SameFile(store, path)
        const edits = history.edits(file)
        const written = lines ? linesByAuthor(text, lines, [...edits]) : new Map<FileEdit | null, number[]>()
        const found = lines ? mostLinesFirst(written) : [...edits.take(limit + 1)]
        const changes = found.slice(0, limit).map((edit): BlamedChange => {
          const { change, readBefore, ...facts } = edit
          const prompt = history.promptBefore(edit)
          return {
            ...facts,
            prompt: prompt && (raw ? prompt.text : maskSecrets(prompt.text)),
            promptId: prompt?.id ?? null,
            diff: unifiedDiff([change], { raw }),
            lines: ranges(written.get(edit)),
            diffStart: placeInDiff(edit, written.get(edit)?.map((number) => text[number - 1] ?? '') ?? []),
          }
        })
        return {
          path,
          lines,
          changes,
          unattributed: ranges(written.get(null)),
          more: found.length > limit,
          problems: history.problems(file),
        }
      }),
    ),
  )
}

function linesByAuthor(
  text: string[],
  [first, last]: LineRange,
  newestFirst: FileEdit[],
): Map<FileEdit | null, number[]> {
  const authors = authorsOf(text, newestFirst.toReversed())
  const numbers = Array.from({ length: last - first + 1 }, (_, step) => first + step)
  return Map.groupBy(numbers, (number) => authors[number - 1] ?? null)
}

/** By the first of these lines that the change added only once, since a `}` could be anywhere. */
function placeInDiff({ change }: FileEdit, written: string[]): number {
  if (written.length === 0) return 0
  const added = unifiedDiff([change], { raw: true })
    .split('\n')
    .map((line) => (line.startsWith('+') ? looseKey(line.slice(1)) : ''))
  const places = Map.groupBy(added.keys(), (index) => added[index])
  const found = written.map(looseKey).flatMap((key) => (key && places.has(key) ? [places.get(key) ?? []] : []))
  return (found.find(({ length }) => length === 1) ?? found[0])?.[0] ?? 0
}

function mostLinesFirst(written: Map<FileEdit | null, number[]>): FileEdit[] {
  const edits = [...written.keys()].filter((edit) => edit !== null)
  const count = (some: FileEdit[]): number => some.reduce((sum, edit) => sum + (written.get(edit)?.length ?? 0), 0)
  edits.sort((a, b) => count([b]) - count([a]) || b.time - a.time)
  return [...Map.groupBy(edits, ({ session }) => session.id).values()].sort((a, b) => count(b) - count(a)).flat()
}

function ranges(numbers: number[] = []): LineRange[] {
  const found: LineRange[] = []
  for (const number of numbers) {
    const last = found.at(-1)
    if (last?.[1] === number - 1) last[1] = number
    else found.push([number, number])
  }
  return found
}
