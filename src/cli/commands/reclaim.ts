import { dropBackups } from '../../maintenance/reclaim/old-files.ts'
import { planReclaim, type ReclaimRequest } from '../../maintenance/reclaim/plan.ts'
import { reclaim } from '../../maintenance/reclaim/reclaim.ts'
import { resolveStore } from '../../opencode/store.ts'
import { listOldFiles, type Snapshot } from '../../state/snapshots.ts'
import { UserError } from '../../support/errors.ts'
import { formatBytes } from '../../support/format.ts'
import { withTilde } from '../../support/paths.ts'
import { totalBytes } from '../../support/private-files.ts'
import { oneLine, printable } from '../../support/text.ts'
import { ask, canAsk, confirm, YES_OPTION } from '../asking.ts'
import { DRY_RUN_OPTION } from '../changing.ts'
import { defineCommand, type Invocation, type Options } from '../command.ts'
import { print, warn } from '../terminal.ts'

const OPTIONS = {
  events: { help: 'Also drop the event log of the sessions that are kept' },
  'v1-tables': { help: 'Also empty the v1 tables of a migrated store, but for stranded sessions' },
  'drop-backup': { help: 'Remove the old file, which is what frees the space. This cannot be undone' },
  ...DRY_RUN_OPTION,
  ...YES_OPTION,
} as const satisfies Options

type Call = Invocation<typeof OPTIONS>

function dropLines(backups: Snapshot[]): string[] {
  return backups.map(
    ({ path, bytes }) => `Goes for good: the old file ${printable(withTilde(path))}, ${formatBytes(bytes)}.`,
  )
}

async function dropOnly(invocation: Call, backups: Snapshot[]): Promise<void> {
  const { store, options, task, output } = invocation
  const text = dropLines(backups).join('\n')
  if (options['dry-run']) return output({ backups }, () => text)
  await confirm(invocation, { value: { backups }, text, question: 'Drop it?' })
  const dropped = await dropBackups({ store }, task)
  output(dropped, () => dropped.summary)
}

async function rebuild(invocation: Call): Promise<void> {
  const { store, options, json, task, output } = invocation
  const request: ReclaimRequest = { store, events: options.events, v1Tables: options['v1-tables'] }
  const drop = options['drop-backup']

  if (options['dry-run'] || !options.yes) {
    const plan = await planReclaim(request, task)
    const drops = drop
      ? [
          ...dropLines(plan.backups),
          ...(plan.rebuilds ? ['Goes for good: the old file, once the new one is in place.'] : []),
        ]
      : []
    // The files come first, since there can be thousands and the sums must stay in sight.
    const files = plan.files.map(
      ({ path, bytes }) => `${formatBytes(bytes).padStart(10)}  ${oneLine(withTilde(path), 1000)}`,
    )
    const text = [...files, ...plan.lines, ...drops].join('\n')
    if (options['dry-run'] || (!plan.worthwhile && drops.length === 0)) {
      output(plan, () => text)
      if (plan.worthwhile && plan.blocker) warn(plan.blocker)
      return
    }
    if (plan.blocker) throw new UserError(plan.blocker)
    await confirm(invocation, { value: plan, text, question: 'Reclaim?' })
    request.files = plan.files.map(({ path }) => path)
  }

  const result = await reclaim(request, task)
  for (const note of result.notes) warn(note)
  if (drop) {
    const ofEarlierRuns = (await dropBackups({ store }, task)).freedBytes - (result.backup?.bytes ?? 0)
    const freedBytes = ofEarlierRuns + totalBytes(result.cleared) + Math.max(0, result.beforeBytes - result.afterBytes)
    const summary = `Freed ${formatBytes(freedBytes)}: the store is now ${formatBytes(result.afterBytes)}, and no old file is left.`
    return output({ ...result, summary, backup: null, freedBytes }, () => summary)
  }
  output(result, () => result.summary)
  if (!result.backup) return
  if (!json && !options.yes && canAsk() && (await ask('Drop the old file now?')))
    print((await dropBackups({ store }, task)).summary)
  else warn('Once OpenCode works as before, opencode-session reclaim --drop-backup drops it.')
}

export default defineCommand({
  usage: ['reclaim [--events] [--v1-tables] [--drop-backup] [--dry-run] [--yes]'],
  summary: 'Shrink the store, and clear the dead files beside it. OpenCode must be closed.',
  options: OPTIONS,
  run(invocation) {
    const { events, 'v1-tables': v1Tables, 'drop-backup': drop } = invocation.options
    // Dropping the file of an earlier run needs no new one, and so works while OpenCode is open.
    const backups = drop && !events && !v1Tables ? listOldFiles(resolveStore(invocation.store)) : []
    return backups.length > 0 ? dropOnly(invocation, backups) : rebuild(invocation)
  },
})
