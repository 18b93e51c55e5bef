// Goes through what the other stores have written since we last compared it with ours.

import { canHold } from '../../opencode/convert/passage.ts'
import type { Redactions } from '../../opencode/redaction/redactor.ts'
import { sessionVersions } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import { Catalogue, type HeldVersion, isHeld, writerPaths } from '../../state/backup/catalogue.ts'
import { isDamagedFile } from '../../state/backup/files.ts'
import { machineOf } from '../../state/backup/record.ts'
import type { StampedMarks, Synced } from '../../state/marks.ts'
import { redactMarks } from '../../state/redactions.ts'
import { plural } from '../../support/format.ts'
import { isFolder, withTilde } from '../../support/paths.ts'
import type { Backup } from '../backup/backup.ts'
import { folderMatcher } from '../backup/folders.ts'
import { restoreOutputs } from '../backup/load.ts'
import type { Tree } from '../backup/match.ts'
import { AwaitedPack, PackReader, UnreadablePack, UnreadableRow } from '../backup/packs.ts'
import { treesOf } from '../backup/sources.ts'
import { mendingAdvice } from '../backup/wording.ts'
import { Decider, type Decision, type Here } from './decide.ts'

export interface Incoming {
  /** The part of the folder that they are from. */
  writer: string
  decisions: Decision[]
}

export interface Reading {
  map: Record<string, string>
  notes: string[]
  /** Gains the sessions whose files have not all arrived. */
  waiting: string[]
  /** Set once something is left out that is not merely waited for. */
  incomplete?: true
}

/** Each is in a scratch store of its own until its batch is done. */
const BATCH_TREES = 50

const versionsHere = (store: Store, ids?: string[]): Map<string, number> =>
  new Map(sessionVersions(store, ids).map(({ id, version }) => [id, version]))

/** A change on either side calls for a new comparison: a turn that is taken back here parts the two as well. */
const compared = (theirs: number, ours: number | undefined): string => `${theirs}:${ours ?? ''}`

/** Bring each batch in before asking for the next, which is decided by what the store has then. */
export function* incomingBatches({ folder, task }: Backup, here: Here, reading: Reading): Generator<Incoming> {
  const { store, own } = here
  const { notes, waiting } = reading
  const decider = new Decider(here)
  const folderHere = folderMatcher(store, reading.map)

  const others = writerPaths(folder).filter((other) => other !== own.path)
  for (const path of here.isPutBack ? [own.path, ...others] : others) {
    const part = new Catalogue(path, { untilGap: true })
    const [writer, machine] = [part.name, machineOf(part.name)]
    const advice = mendingAdvice(machine)
    const ifStuck = `If the copying has finished, ${advice}.`
    const leaveOut = (what: string, cause: string): void => {
      notes.push(`Left out ${what} from ${machine}: ${cause}.`)
      reading.incomplete = true
    }
    const badIndex = part.unreadable.find(isDamagedFile)
    if (badIndex) leaveOut('the latest changes', `${withTilde(badIndex)} is damaged; ${advice}`)
    else if (part.hasGap)
      notes.push(`An index file from ${machine} has not fully arrived, so what follows it waits. ${ifStuck}`)
    const known = new Map(here.synced.filter((row) => row.writer === writer).map((row) => [row.theirs, row]))
    const ours = versionsHere(store)
    const isDue = ({ members }: Tree): boolean =>
      members.some(({ id, time, content }) => {
        if (path === own.path) return content.checksum !== ours.get(id)
        const row = known.get(id)
        return row?.state !== 'done' || row.compared !== compared(time, ours.get(row.session))
      })
    const latest = [...part.versions.keys()].map((id) => part.latest(id)).filter(isHeld)
    const { due = [], tooNew = [] } = Object.groupBy(treesOf(latest, new PackReader(path)).filter(isDue), ({ root }) =>
      canHold(store, root.content.generation) ? 'due' : 'tooNew',
    )
    if (tooNew.length > 0)
      notes.push(`Left out ${plural(tooNew.length, 'session')} from ${machine} until this machine has OpenCode 2 too.`)

    const decisions: Decision[] = []
    const awaited: string[] = []
    const close = (): void => {
      for (const { source } of decisions.splice(0)) source.store.close()
    }
    try {
      for (const [done, tree] of due.entries()) {
        task.progress(`Comparing with ${machine}`, done, due.length)
        if (decisions.length >= BATCH_TREES || decisions.some((other) => other.tree.root.kin === tree.root.kin)) {
          yield { writer, decisions }
          close()
        }
        try {
          const decision = decider.decide(tree, known.get(tree.root.id)?.session, machine, folder)
          if (!decision) continue
          decisions.push(decision)
          decider.noteArrival(tree.root.kin, idHere(decision, tree.root.id))
          decision.source.beforeArrival = () => restoreOutputs(tree.reader, tree.members, here.redactions)
          decision.source.folderFor = ({ id, directory }) => {
            const { content } = tree.members.find((member) => idHere(decision, member.id) === id) ?? tree.root
            const matched = folderHere(content)
            return matched === directory && !isFolder(matched) ? undefined : matched
          }
        } catch (error) {
          if (!(error instanceof UnreadablePack)) throw error
          if (error instanceof AwaitedPack) awaited.push(tree.root.id)
          else leaveOut(tree.root.id, error instanceof UnreadableRow ? error.message : `${error.message}; ${advice}`)
        }
      }
      waiting.push(...awaited)
      if (awaited.length > 0) {
        const what = `${plural(awaited.length, 'session')} from ${machine}`
        notes.push(`The files of ${what} have not fully arrived, and are waited for. ${ifStuck}`)
      }
      if (decisions.length > 0) yield { writer, decisions }
    } finally {
      close()
    }
  }
}

export const idHere = ({ ids }: Decision, id: string): string => ids.get(id) ?? id

/** A redaction may name the original or the copy. */
const marksHere = (redactions: Redactions, { id, content }: HeldVersion, session: string): StampedMarks =>
  redactMarks(redactions, session, redactMarks(redactions, id, content.marks))

/** What to remember of trees that are now in step. */
export function asSynced({ store, redactions }: Here, { writer, decisions }: Incoming): Synced[] {
  const members = decisions.flatMap((decision) =>
    decision.tree.members.map((version) => ({ version, session: idHere(decision, version.id) })),
  )
  const ours = versionsHere(
    store,
    members.map(({ session }) => session),
  )
  return members.map(({ version, session }) => ({
    session,
    writer,
    theirs: version.id,
    compared: compared(version.time, ours.get(session)),
    // Nothing is kept of a sub-agent that was erased here.
    marks: ours.has(session) ? marksHere(redactions, version, session) : {},
    state: 'done',
  }))
}

/** What to remember before copies come in, so that their titles outrank the originals' even if the sync is killed. */
export function asAwaited({ redactions }: Here, { writer, decisions }: Incoming): Synced[] {
  return decisions
    .filter(({ isCopy }) => isCopy)
    .map((decision) => {
      const { root } = decision.tree
      const session = idHere(decision, root.id)
      const marks = marksHere(redactions, root, session)
      return { session, writer, theirs: root.id, compared: '', marks, state: 'taken out' }
    })
}
