import { type NewTitle, planTitles, rename, renameUntitled } from '../../changes/rename.ts'
import { UsageError } from '../../support/errors.ts'
import { plural } from '../../support/format.ts'
import { oneLine } from '../../support/text.ts'
import { confirm, YES_OPTION } from '../asking.ts'
import { changeAndReport, DRY_RUN_OPTION, report } from '../changing.ts'
import { defineCommand, type Invocation, type Options } from '../command.ts'

const OPTIONS = {
  untitled: { help: 'Title every session that has only a placeholder, from its first prompt' },
  ...YES_OPTION,
  ...DRY_RUN_OPTION,
} as const satisfies Options

function describe(sessions: NewTitle[]): string {
  if (sessions.length === 0) return 'No untitled session has a prompt to take a title from.'
  const rows = sessions.map(({ id, title }) => `  ${oneLine(id)}  ${title}`)
  return [`This gives a title to ${plural(sessions.length, 'session')}:`, ...rows].join('\n')
}

async function titleAll(invocation: Invocation<typeof OPTIONS>): Promise<void> {
  const { store, options, output } = invocation
  const plan = await planTitles({ store })
  const text = describe(plan.sessions)
  if (options['dry-run'] || plan.sessions.length === 0) return output(plan, () => text)
  await confirm(invocation, { value: plan, text, question: 'Rename them?' })
  const ids = plan.sessions.map(({ id }) => id)
  await changeAndReport(invocation, (task) => renameUntitled({ store, ids }, task))
}

export default defineCommand({
  usage: ['rename ID TITLE', 'rename --untitled [--yes] [--dry-run]'],
  summary: 'Give a session a new title. Quote a title of several words.',
  arity: [0, 2],
  options: OPTIONS,
  async run(invocation) {
    const { store, args, options, task } = invocation
    const [id, title] = args
    if (options.untitled && id !== undefined) throw new UsageError('--untitled takes no id or title; leave them out.')
    if (options.untitled) return titleAll(invocation)
    if (id === undefined || title === undefined)
      throw new UsageError('An argument is missing; usage: opencode-session rename ID TITLE')
    if (options['dry-run']) throw new UsageError('--dry-run goes with --untitled.')
    report(invocation, await rename({ store, id, title }, task))
  },
})
