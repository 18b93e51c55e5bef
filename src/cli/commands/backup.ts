import { type BackupRequest, type BackupResult, backUp, planBackup } from '../../maintenance/backup/backup.ts'
import type { PrunePlan } from '../../maintenance/backup/prune.ts'
import { losesSomething, lossWords, pruneHeading } from '../../maintenance/backup/wording.ts'
import { UsageError } from '../../support/errors.ts'
import { formatBytes, plural } from '../../support/format.ts'
import { printable } from '../../support/text.ts'
import { confirm, YES_OPTION } from '../asking.ts'
import { reportNotes } from '../changing.ts'
import { defineCommand, type Invocation, type Options, RAW_OPTION } from '../command.ts'

const OPTIONS = {
  to: { value: 'DIR', help: 'Add what has changed to the compressed backup in this folder' },
  verify: { help: 'Read all of it, name what is damaged, and mend that from the store' },
  keep: { value: 'AGE', help: 'Then prune the versions that were replaced or deleted longer ago than this' },
  'dry-run': { help: 'Only show what would be backed up or, with --keep, pruned' },
  ...YES_OPTION,
  ...RAW_OPTION,
} as const satisfies Options

function describe(plan: PrunePlan): string {
  const losses = plan.sessions.filter(losesSomething)
  return [pruneHeading(plan), ...losses.map((one) => `  ${printable(one.id)}  ${one.label}: ${lossWords(one)}`)].join(
    '\n',
  )
}

async function backUpAndPrune(invocation: Invocation<typeof OPTIONS>, request: BackupRequest): Promise<void> {
  const { options, task, output } = invocation
  const write = async (): Promise<BackupResult> => {
    const run = options.verify ? (await import('../../maintenance/backup/verify.ts')).verifyBackup : backUp
    const result = await run(request, task)
    reportNotes(result)
    return result
  }
  if (options.keep === undefined && options['dry-run']) {
    const plan = await planBackup(request, task)
    return output(plan, () => `This would back up ${plural(plan.due, 'new or changed session')}.`)
  }
  if (options.keep === undefined) {
    const result = await write()
    return output(result, () => printable(result.summary))
  }

  const { planPrune, prune } = await import('../../maintenance/backup/prune.ts')
  const { parseWhen } = await import('../../support/when.ts')
  // An age that cannot be read is refused first, but it counts from the end of the backup, so that 0d covers that too.
  parseWhen(options.keep)
  const result = options['dry-run'] ? undefined : await write()
  const before = parseWhen(options.keep)
  const shown = await planPrune({ ...request, before }, task)
  if (!result) return output(shown, () => describe(shown))
  if (shown.sessions.some(losesSomething)) {
    const text = `${printable(result.summary)}\n${describe(shown)}`
    await confirm(invocation, { value: { ...result, plan: shown }, text, question: 'Prune them?' })
  }
  const pruned = await prune({ ...request, before, shown }, task)
  const lines = [result.summary, ...(shown.sessions.length > 0 ? [describe(shown)] : []), pruned.summary]
  output({ ...result, pruned }, () => printable(lines.join('\n')))
  reportNotes({ notes: pruned.notes.filter((note) => !result.notes.includes(note)) })
}

export default defineCommand({
  usage: ['backup', 'backup --to DIR [--verify] [--keep AGE]'],
  summary: 'Back sessions up to a folder, or without --to take a snapshot of the whole store that is never pruned.',
  options: OPTIONS,
  async run(invocation) {
    const { options, task, output } = invocation
    if (options['dry-run'] && options.verify)
      throw new UsageError('--verify mends what it finds, so it has no dry run.')
    if (options.to !== undefined) return backUpAndPrune(invocation, { store: invocation.store, folder: options.to })
    if (options.verify || options.keep !== undefined || options['dry-run'])
      throw new UsageError('--verify, --keep and --dry-run go with --to DIR.')

    const { backup } = await import('../../state/snapshots.ts')
    const snapshot = await backup({ store: invocation.store }, task)
    output(snapshot, () => `Saved a snapshot of ${formatBytes(snapshot.bytes)} to ${printable(snapshot.path)}`)
  },
})
