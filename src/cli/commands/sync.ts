import { isAbsolute, resolve } from 'node:path'
import { type PlannedMark, planSync, type SyncPlan, sync } from '../../maintenance/sync/sync.ts'
import { markWords, NOTHING_TO_SYNC } from '../../maintenance/sync/wording.ts'
import { nameOf } from '../../model/naming.ts'
import { UsageError, UserError } from '../../support/errors.ts'
import { absolutePath, isFolder } from '../../support/paths.ts'
import { oneLine } from '../../support/text.ts'
import { changeAndReport, DRY_RUN_OPTION, GUARD_OPTIONS, guardedRequest, reportAs } from '../changing.ts'
import { defineCommand, RAW_OPTION } from '../command.ts'
import { incomingTable } from '../incoming-table.ts'

function parseRule(rule: string): [string, string] {
  const [, from = '', to = ''] = /^(.+?)=(.+)$/s.exec(rule) ?? []
  if (!isAbsolute(from))
    throw new UsageError(`--map takes OLD=NEW, where OLD is a full path on the other machine, not "${oneLine(rule)}".`)
  if (!isFolder(absolutePath(to))) throw new UserError(`There is no folder ${oneLine(to)} to map to; create it first.`)
  return [resolve(from), absolutePath(to)]
}

const describeMark = (mark: PlannedMark): string => `${nameOf(mark)} would be ${markWords(mark)}.`

function describe({ sessions, marks }: SyncPlan): string {
  const lines = [...(sessions.length > 0 ? [incomingTable(sessions)] : []), ...marks.map(describeMark)]
  return lines.join('\n') || NOTHING_TO_SYNC
}

export default defineCommand({
  usage: ['sync DIR [--map OLD=NEW] [--dry-run]'],
  summary: 'Keep this store in step with other machines, through a backup folder that they share.',
  arity: [1, 1],
  options: {
    map: { value: 'OLD=NEW', multiple: true, help: "Another machine's folder and what it is here; it is remembered" },
    ...DRY_RUN_OPTION,
    ...GUARD_OPTIONS,
    ...RAW_OPTION,
  },
  async run(invocation) {
    const { args, options, task } = invocation
    const [folder = ''] = args
    if (folder === '') throw new UsageError('The folder is empty; name the one that the machines share.')
    const request = {
      ...guardedRequest(invocation),
      folder,
      map: Object.fromEntries(options.map?.map(parseRule) ?? []),
    }
    if (!options['dry-run']) return changeAndReport(invocation, (task) => sync(request, task))

    const plan = await planSync(request, task)
    reportAs(invocation, plan, () => describe(plan))
  },
})
