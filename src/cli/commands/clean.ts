import { type CleanPlan, type CleanRequest, clean, planClean, skippedLines } from '../../changes/clean.ts'
import { UsageError } from '../../support/errors.ts'
import { formatDate, plural } from '../../support/format.ts'
import { absolutePath } from '../../support/paths.ts'
import { oneLine } from '../../support/text.ts'
import { optionalWhen } from '../../support/when.ts'
import { confirm, YES_OPTION } from '../asking.ts'
import { changeAndReport, DRY_RUN_OPTION, GUARD_OPTIONS, guardedRequest } from '../changing.ts'
import { defineCommand, RAW_OPTION } from '../command.ts'
import { alignColumns } from '../table.ts'

function describe(plan: CleanPlan, { action, subagents }: CleanRequest): string {
  const { sessions } = plan
  const total = (key: 'messages' | 'subagents'): number => sessions.reduce((sum, session) => sum + session[key], 0)
  const contents = subagents
    ? `${plural(sessions.length + total('subagents'), 'sub-agent')}, with ${plural(total('messages'), 'message')}, and keeps their parents`
    : `${plural(sessions.length, 'session')}, with ${plural(total('messages'), 'message')} and ${plural(total('subagents'), 'sub-agent')}`
  const rows = sessions.map(({ id, lastUsed, messages, label }) => [
    `  ${oneLine(id)}`,
    formatDate(lastUsed),
    plural(messages, 'message'),
    label,
  ])
  const heading = `This ${action === 'archive' ? 'archives' : 'moves to the trash'} ${contents}:`
  return [
    sessions.length > 0 ? heading : 'There is nothing to clean.',
    ...alignColumns(rows, [2]),
    ...skippedLines(plan),
  ].join('\n')
}

export default defineCommand({
  usage: [
    'clean [--older-than AGE] [--empty] [--trivial] [--project DIR] --archive|--delete [--yes] [--dry-run]',
    'clean --subagents [--older-than AGE] [--project DIR] [--yes] [--dry-run]',
  ],
  summary:
    'Archive or delete, with one undo, the sessions that meet all the conditions. Pinned, scheduled and live ones stay.',
  options: {
    'older-than': { value: 'AGE', help: 'Not used, sub-agents included, within this time: 90d, 6mo, 2026-10-01' },
    empty: { help: 'No messages at all' },
    trivial: { help: 'Came to nothing: only a greeting, or a short request that failed' },
    subagents: { help: 'Move only their sub-agents to the trash. The age is then 30d by default' },
    project: { value: 'DIR', help: 'Of the project in this folder' },
    archive: { help: 'Archive them' },
    delete: { help: 'Move them to the trash' },
    ...YES_OPTION,
    ...DRY_RUN_OPTION,
    ...GUARD_OPTIONS,
    ...RAW_OPTION,
  },
  async run(invocation) {
    const { options, task, output } = invocation
    if (options.archive ? options.delete : !options.delete && !options.subagents)
      throw new UsageError('Say what to do: either --archive or --delete.')
    const request: CleanRequest = {
      ...guardedRequest(invocation),
      action: options.archive ? 'archive' : 'delete',
      before: optionalWhen(options['older-than']),
      empty: options.empty,
      trivial: options.trivial,
      subagents: options.subagents,
      project: options.project && absolutePath(options.project),
    }

    if (options['dry-run'] || !options.yes) {
      const plan = await planClean(request, task)
      const text = describe(plan, request)
      if (options['dry-run'] || plan.sessions.length === 0) return output(plan, () => text)
      await confirm(invocation, { value: plan, text, question: options.archive ? 'Archive them?' : 'Delete them?' })
      request.ids = plan.sessions.map(({ id }) => id)
    }
    await changeAndReport(invocation, (task) => clean(request, task))
  },
})
