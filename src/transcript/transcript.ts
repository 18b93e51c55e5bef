import type { Session } from '../model/session.ts'
import { withHistory } from '../opencode/import/open.ts'
import { requireSessions } from '../opencode/sessions/lookup.ts'
import { family } from '../opencode/sessions/tree.ts'
import type { Store } from '../opencode/store.ts'
import { countSecrets, NO_SECRETS, whileCounting } from '../secrets/count.ts'
import { plural } from '../support/format.ts'
import { text } from '../support/narrow.ts'
import { withTilde } from '../support/paths.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { savedName } from './file-name.ts'
import { ImageFolder } from './images.ts'
import { type MarkdownOptions, transcriptMarkdown } from './markdown.ts'
import { Mask } from './masking.ts'
import { companionFolder, type OwnFiles } from './own-files.ts'
import {
  messageProgress,
  ownerOf,
  problemNotes,
  type Saved,
  type SavedFile,
  type SaveRequest,
  withOwnFiles,
} from './saved.ts'

export interface TranscriptRequest extends SaveRequest {
  ids: string[]
  reasoning?: boolean
}

const membersOf = (store: Store, root: Session): Session[] => family(store, root).map(({ session }) => session)

/** Writes each session, with its sub-agents, to a Markdown file of its own. */
export function saveTranscripts(request: TranscriptRequest, task: Task = UNWATCHED): Promise<Saved> {
  return withHistory(request, (store) => save(store, request, task))
}

async function save(
  store: Store,
  { ids, out, mask, reasoning = false }: TranscriptRequest,
  task: Task,
): Promise<Saved> {
  const trees = requireSessions(store, ids).map((root) => ({ root, members: membersOf(store, root) }))
  const everyId = trees.flatMap(({ members }) => members.map(({ id }) => id))
  const problems: string[] = []
  const options: MarkdownOptions = {
    reasoning,
    mask: mask ? await Mask.of(store, everyId, task) : undefined,
    onMessage: messageProgress(store, everyId, 'Writing the transcript', task),
    onProblem: (problem) => problems.push(problem),
  }

  return withOwnFiles(out, task, async (own) => {
    const files: SavedFile[] = []
    const write = async (): Promise<void> => {
      for (const { root, members } of trees) files.push(await saveOne(store, own, root, members, options))
    }
    const { secrets, notes } = await (mask ? write().then(() => NO_SECRETS) : whileCounting(store, everyId, write))
    const only = files.length === 1 ? files[0]?.path : undefined
    const what = only ? 'the transcript' : plural(files.length, 'transcript')
    const open = only ?? own.folder
    return {
      summary: `Saved ${what} to ${withTilde(open)}`,
      open,
      folder: own.folder,
      files,
      secrets,
      notes: [...problemNotes(problems), ...notes],
    }
  })
}

async function saveOne(
  store: Store,
  own: OwnFiles,
  root: Session,
  members: Session[],
  options: MarkdownOptions,
): Promise<SavedFile> {
  const place = own.choose({
    folder: own.folder,
    name: savedName(root.label, options.mask),
    extension: '.md',
    companion: '-images',
    ...ownerOf(store, root.id, options.mask ? 'masked transcript' : 'transcript'),
  })
  const images = new ImageFolder(companionFolder(place), own.staging)
  const staged = await own.staging.stream(transcriptMarkdown(store, members, { ...options, images }))
  images.publish()
  const path = text(own.publish([{ staged, place }])[0])
  for (const former of place.formerCompanions) images.removeCopiesIn(former)
  return { id: root.id, path, unchanged: false }
}

/** Hands over transcripts piece by piece, and writes no files. Returns the notes for the user. */
export function streamTranscripts(request: TranscriptRequest, write: (piece: string) => void): Promise<string[]> {
  return withHistory(request, async (store) => {
    const everyId = requireSessions(store, request.ids).flatMap((root) => membersOf(store, root).map(({ id }) => id))
    if (request.mask) return streamFrom(store, { ...request, mask: await Mask.of(store, everyId, UNWATCHED) }, write)
    const problems = streamFrom(store, { ...request, mask: undefined }, write)
    return [...problems, ...(await countSecrets(store, everyId, UNWATCHED, 1)).notes]
  })
}

export function streamFrom(
  store: Store,
  request: Pick<TranscriptRequest, 'ids' | 'reasoning'> & Pick<MarkdownOptions, 'mask'>,
  write: (piece: string) => void,
): string[] {
  const problems: string[] = []
  const options: MarkdownOptions = {
    reasoning: request.reasoning ?? false,
    mask: request.mask,
    onMessage() {},
    onProblem: (problem) => problems.push(problem),
  }
  for (const root of requireSessions(store, request.ids)) {
    for (const piece of transcriptMarkdown(store, membersOf(store, root), options)) write(piece)
  }
  return problemNotes(problems)
}
