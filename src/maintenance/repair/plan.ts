// What is wrong with a store and what `repair` would do about it, as `doctor --deep` and a preview show it.

import { openGuard } from '../../changes/workspace/guard.ts'
import type { ChangeRequest } from '../../changes/workspace/workspace.ts'
import { nameOf } from '../../model/naming.ts'
import { unreadableCounts } from '../../opencode/faults/scan.ts'
import { findSession } from '../../opencode/sessions/lookup.ts'
import { resolveStore, type Store, withStore } from '../../opencode/store.ts'
import { holdsRows } from '../../sqlite/salvage/salvage.ts'
import { isDamage, unlessDamaged } from '../../sqlite/soundness.ts'
import { isSqliteFault } from '../../support/errors.ts'
import { formatBytes, plural } from '../../support/format.ts'
import { withTilde } from '../../support/paths.ts'
import { totalBytes } from '../../support/private-files.ts'
import { maskSecrets } from '../../support/secrets.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { oneLine } from '../../support/text.ts'
import { inUseMessage, otherHolders } from '../reclaim/exclusive.ts'
import { examine, type Findings, type RowFault, unsound } from './examine.ts'

export interface RepairRequest extends ChangeRequest {
  /** Only this session and its sub-agents. */
  id?: string
  /** A backup folder or a copy of the store to fill gaps from, beside the snapshots and old files. */
  from?: string
}

export interface Fault {
  kind: RowFault['kind'] | 'damaged-pages'
  /** Null for a fault of the whole store, or of a project. */
  session: { id: string; label: string } | null
  /** Each a printable sentence. */
  problem: string
  remedy: string
  /** Why it cannot be mended now. It completes "It is left as it is: …". */
  blocker: string | null
}

export interface RepairPlan {
  faults: Fault[]
  /** The faults in words, a printable line each. */
  lines: string[]
  /** Why nothing can be repaired now. */
  blocker: string | null
}

/** `work` gets the open store too, unless it is too damaged to open. */
export async function withFindings<Result>(
  { store, id }: RepairRequest,
  task: Task,
  work: (findings: Findings, store?: Store) => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await withStore(store, async (opened) => work(await examine(opened, id, task), opened))
  } catch (error) {
    // SQLite holds no lock on a file that it does not take for a database, so reading its pages drops none.
    if (!isDamage(error) || (isSqliteFault(error, 'notADatabase') && !holdsRows(resolveStore(store)))) throw error
    return work(unsound(error))
  }
}

export function planRepair(request: RepairRequest, task: Task = UNWATCHED): Promise<RepairPlan> {
  return withFindings(request, task, async ({ pages, rows }, store) => {
    if (pages.length > 0 || !store) {
      const holders = otherHolders(resolveStore(request.store)) ?? []
      const faults = pageFaults(pages, store, task)
      return { faults, lines: faults.flatMap(linesOf), blocker: holders.length > 0 ? inUseMessage(holders) : null }
    }
    const ids = [...new Set(rows.map(({ session }) => session))]
    const guard = await openGuard(store, request)
    if (ids.length > 0) await guard.refresh(ids)
    const protections = guard.protections(ids)
    const faults = describeRows(store, rows).map((fault) => ({
      ...fault,
      blocker: protections.get(fault.session?.id ?? '')?.reason ?? null,
    }))
    return { faults, lines: faults.flatMap(linesOf), blocker: null }
  })
}

function linesOf({ session, problem, remedy, blocker }: Fault): string[] {
  const action = blocker ? `It is left as it is: ${blocker}.` : remedy
  return [`${session ? `${nameOf(session)}: ` : ''}${problem}`, ...(action ? [`  ${action}`] : [])]
}

export function namedIn(store: Store, id: string): NonNullable<Fault['session']> {
  return {
    id,
    label:
      unlessDamaged(
        () => findSession(store, id)?.label,
        () => undefined,
      ) ?? 'Unknown session',
  }
}

function pageFaults([first = '']: string[], store: Store | undefined, task: Task): Fault[] {
  const common = { kind: 'damaged-pages', blocker: null } as const
  const hit = store
    ? unlessDamaged(
        () => unreadableCounts(store, task),
        () => [],
      )
    : []
  return [
    {
      ...common,
      session: null,
      problem: `The store has damaged pages. SQLite says: ${oneLine(first)}`,
      remedy:
        'Repair copies all that can be read into a sound store, fills the gaps from backups and snapshots, keeps the old file, and then mends any other faults. OpenCode must be closed.',
    },
    ...hit.map(({ session, messages }) => ({
      ...common,
      session,
      problem:
        messages > 0 ? `${plural(messages, 'message')} cannot be read now.` : 'Its own record cannot be read now.',
      remedy: '',
    })),
  ]
}

/** One fault for each kind in each session. */
function describeRows(store: Store, rows: readonly RowFault[]): Fault[] {
  return [...Map.groupBy(rows, ({ session, kind }) => `${session} ${kind}`).values()].flatMap((same) => {
    const [first] = same
    if (!first) return []
    const session = first.session ? namedIn(store, first.session) : null
    return { kind: first.kind, session, ...wordsFor(first, same), blocker: null }
  })
}

function wordsFor(fault: RowFault, same: RowFault[]): Pick<Fault, 'problem' | 'remedy'> {
  const cells = same.flatMap((one) => ('cell' in one ? one.cell : []))
  const which = oneLine(cells.map(({ key, column }) => (column === 'data' ? key.join('#') : column)).join(', '), 120)
  switch (fault.kind) {
    case 'broken-json':
      return {
        problem: `Broken JSON in ${plural(cells.length, fault.session ? 'value' : 'project value')} (${which}).`,
        remedy:
          'Repair puts in a sound copy where a backup or snapshot has one, and otherwise keeps the text that can be read.',
      }
    case 'giant-diff':
      return {
        problem: `Giant diffs in ${plural(cells.length, 'value')} (${which}), ${formatBytes(totalBytes(cells))}.`,
        remedy: 'Repair takes the diffs out. The conversation, a staged revert and your files stay as they are.',
      }
    case 'refused':
      return {
        problem: `The provider refuses its history: ${oneLine(maskSecrets(fault.error))}`,
        remedy:
          fault.cause === 'image'
            ? `Repair puts a note in place of the images in ${plural(fault.count, 'attachment or tool result', 'attachments or tool results')}.`
            : `Repair turns ${plural(fault.count, 'tool call')} into plain text.`,
      }
    case 'unlisted':
      return {
        problem: `OpenCode no longer lists it in ${oneLine(withTilde(fault.destination.directory), 300)}, whose project id has changed.`,
        remedy: 'Repair files it under the new id.',
      }
  }
}
