import { join } from 'node:path'
import { andSubagents, nameOf } from '../model/naming.ts'
import type { Generation, Session } from '../model/session.ts'
import { exporterFor } from '../opencode/convert/migration.ts'
import { type Exporter, exportVersion } from '../opencode/export/exporter.ts'
import { damageProblem, isDamageProblem, UNREADABLE_TITLE } from '../opencode/faults/reading.ts'
import { withHistory } from '../opencode/import/open.ts'
import { findSession, requireSessions, selectSessions } from '../opencode/sessions/lookup.ts'
import { detachedIds, type FamilyMember, family, outermost } from '../opencode/sessions/tree.ts'
import type { Store } from '../opencode/store.ts'
import { countSecrets, NO_SECRETS, type SecretCount, whileCounting } from '../secrets/count.ts'
import { isDamage } from '../sqlite/soundness.ts'
import { digest } from '../state/written-files.ts'
import { fs } from '../support/builtins.ts'
import { formatCount, plural } from '../support/format.ts'
import { withTilde } from '../support/paths.ts'
import { maskSecrets } from '../support/secrets.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { downloadFolder } from './downloads.ts'
import { fileName, savedName } from './file-name.ts'
import { Mask } from './masking.ts'
import { companionFolder, type OutputFile, type OwnFiles } from './own-files.ts'
import {
  messageProgress,
  ownerOf,
  problemNotes,
  type Saved,
  type SavedFile,
  type SaveRequest,
  withOwnFiles,
} from './saved.ts'

export interface ExportSessionsRequest extends SaveRequest {
  ids?: string[]
  /** Every session; and of those that are already in the folder, only what has changed. */
  all?: boolean
  /** Converts sessions of an earlier generation, so that this one can import them. */
  format?: Generation
}

interface Tree {
  root: Session
  members: FamilyMember[]
}

interface Job {
  store: Store
  exporter: Exporter
  own: OwnFiles
  all: boolean
  mask: Mask | undefined
  advance(count?: number): void
  problems: string[]
  /** A sentence for each session that was not written. */
  passedOver: string[]
}

const ALL_FOLDER = 'opencode-sessions'
const SUBAGENTS = '-subagents'

/** Writes sessions as files that OpenCode can import, one for each session and each sub-agent. */
export function exportSessions(request: ExportSessionsRequest, task: Task = UNWATCHED): Promise<Saved> {
  return withHistory(request, (store) => save(store, request, task))
}

function save(store: Store, request: ExportSessionsRequest, task: Task): Promise<Saved> {
  const { ids = [], all = false, format, out } = request
  const allFolder = join(downloadFolder(), ALL_FOLDER + (request.mask ? '-masked' : ''))
  const named = outermost(store, requireSessions(store, all ? [] : ids))
  return withOwnFiles(all ? (out ?? allFolder) : out, task, async (own) => {
    const roots = all ? everyRoot(store) : named
    const trees = roots.map((root) => ({ root, members: family(store, root) }))
    const everyId = trees.flatMap(({ members }) => members.map(({ session }) => session.id))
    const advance = messageProgress(store, everyId, 'Exporting', task)
    const mask = request.mask ? await Mask.of(store, everyId, task) : undefined
    const job: Job = {
      store,
      exporter: await exporterFor(store, format),
      own,
      all,
      mask,
      advance,
      problems: [],
      passedOver: [],
    }
    const saved: SavedFile[][] = []
    const write = async (): Promise<void> => {
      for (const tree of trees) saved.push(await saveTree(job, tree))
    }
    let count = NO_SECRETS
    if (mask || all) await write()
    else count = await whileCounting(store, everyId, write)
    const written = saved.flat().flatMap(({ id, unchanged }) => (unchanged ? [] : id))
    if (all && !mask && written.length > 0) count = await countSecrets(store, written, task)
    // This reaches the files of sessions that are no longer in the store.
    if (all) own.renameAll({ extension: '.json', companion: SUBAGENTS }, maskedName)
    return describe(job, trees, saved.flat(), count)
  })
}

const holdsSecret = (text: string): boolean => maskSecrets(text) !== text

const maskedName = (name: string): string => (holdsSecret(name) ? fileName(name) : name)

function everyRoot(store: Store): Session[] {
  const topLevel = selectSessions(store, 'WHERE parent_id IS NULL ORDER BY time_created, id')
  return [...topLevel, ...requireSessions(store, detachedIds(store))]
}

/** Whether the parent is one that can be imported first, rather than gone or part of a cycle. */
function hasOuterParent(store: Store, { root: { parentId }, members }: Tree): boolean {
  if (parentId === null || members.some(({ session }) => session.id === parentId)) return false
  return findSession(store, parentId) !== undefined
}

/** No file of a tree appears until all of them are written. */
async function saveTree(job: Job, tree: Tree): Promise<SavedFile[]> {
  const { store, own, exporter } = job
  const files: SavedFile[] = []
  const written: { staged: string; place: OutputFile; version?: string; file: SavedFile }[] = []

  for (const { session, place } of places(job, tree)) {
    const { id, label } = session
    const detached = id === tree.root.id && !hasOuterParent(store, tree)
    const version = job.all ? digest(exportVersion(store, id) + detached) : undefined
    const file = { id, path: place.path, unchanged: place.version === version }
    files.push(file)
    job.advance(file.unchanged ? store.reader.messageCount(id) : 0)
    await own.staging.breathe()
    if (file.unchanged) continue

    const problems = session.title === UNREADABLE_TITLE ? [damageProblem(`The record of ${id}`)] : []
    const onProblem = (problem: string): number => problems.push(problem)
    const document = exporter.document({ id, title: label, detached, onMessage: job.advance, onProblem })
    const staged = await own.staging.stream(job.mask?.document(document) ?? document).catch((error) => {
      if (!isDamage(error)) throw error
    })
    const isDamaged = staged === undefined || problems.some(isDamageProblem)
    // An earlier export may now be the last copy of what is damaged.
    if (staged === undefined || (isDamaged && fs.existsSync(place.path))) {
      const outcome = fs.existsSync(place.path) ? 'its earlier file was left as it is' : 'it was left out'
      job.passedOver.push(`${nameOf(session)} lies on damaged pages, so ${outcome}.`)
      files.pop()
      continue
    }
    job.problems.push(...problems)
    written.push({ staged, place, version: isDamaged ? undefined : version, file })
  }

  // The session's own file comes last, so where it is there, its sub-agents are too.
  const paths = written.length > 0 ? own.publish(written.reverse()) : []
  for (const [index, { file }] of written.entries()) file.path = paths[index] ?? file.path
  return files
}

/** Sub-agents are named by their depth, so that the order of the names is one in which to import them. */
function places(
  { store, own, exporter, all, mask }: Job,
  { root, members }: Tree,
): { session: Session; place: OutputFile }[] {
  const wanted = ({ id }: Session) => ({
    extension: '.json',
    ...ownerOf(store, id, `${mask ? 'masked ' : ''}${exporter.format} export`),
  })
  const top = own.choose({
    ...wanted(root),
    folder: own.folder,
    name: savedName(root.label, mask),
    companion: SUBAGENTS,
    // A file name drops the punctuation by which some secrets are known, so the title is asked too.
    mayKeep: all ? (name) => !holdsSecret(name) && !holdsSecret(root.label) : undefined,
  })
  const folder = companionFolder(top)
  const byDepth = members.toSorted((a, b) => a.depth - b.depth)
  const digits = Math.max(2, String(byDepth.at(-1)?.depth).length)
  return byDepth.map(({ session, depth }) => {
    if (depth === 0) return { session, place: top }
    const name = fileName(`${String(depth).padStart(digits, '0')}-${session.id}`)
    return { session, place: own.choose({ ...wanted(session), folder, name }) }
  })
}

function describe(
  { store, own, exporter, all, problems, passedOver }: Job,
  allTrees: Tree[],
  files: SavedFile[],
  { secrets, notes: onSecrets }: SecretCount,
): Saved {
  const ids = new Set(files.map(({ id }) => id))
  const trees = allTrees.filter(({ root }) => ids.has(root.id))
  const open = (trees.length === 1 && !all && files[0]?.path) || own.folder
  const subagents = files.length - trees.length
  const unchanged = files.filter((file) => file.unchanged).length
  const what = plural(trees.length, 'session') + andSubagents(subagents)
  const changes =
    unchanged > 0 ? ` (${formatCount(files.length - unchanged)} written, ${formatCount(unchanged)} unchanged)` : ''

  const notes = [...passedOver, ...problemNotes(problems), ...onSecrets]
  if (subagents > 0) {
    const order = `first a session's own file, then those in its ${SUBAGENTS} folder in order of name`
    notes.push(`Import with "${exporter.importCommand}": ${order}.`)
  }
  for (const { root } of trees.filter((tree) => hasOuterParent(store, tree))) {
    notes.push(`${root.id} is a sub-agent; import its parent, ${root.parentId}, before it.`)
  }
  return {
    summary: `Exported ${what} to ${withTilde(open)}${changes}`,
    open,
    folder: own.folder,
    files,
    secrets,
    notes,
  }
}
