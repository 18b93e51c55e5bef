import { type DeletePlan, deleteSessions, planDelete } from '../../changes/delete.ts'
import { nameOf } from '../../model/naming.ts'
import { plural } from '../../support/format.ts'
import { oneLine } from '../../support/text.ts'
import { confirm, YES_OPTION } from '../asking.ts'
import { changeAndReport, GUARD_OPTIONS, ONE_OR_MORE, sessionsRequest } from '../changing.ts'
import { defineCommand } from '../command.ts'

function describe({ sessions, messages, subagents, shareUrls }: DeletePlan, permanent = false): string {
  const contents = `${plural(messages, 'message')} and ${plural(subagents, 'sub-agent')}`
  return [
    `${permanent ? 'This erases for good' : 'This moves to the trash'} ${plural(sessions.length, 'session')}, with ${contents}:`,
    ...sessions.map((session) => `  ${nameOf(session)}`),
    ...shareUrls.map((url) => `The shared link ${oneLine(url)} may stay public.`),
  ].join('\n')
}

export default defineCommand({
  usage: ['delete ID... [--yes] [--permanent]'],
  summary: 'Move sessions, with their sub-agents, to the trash.',
  arity: ONE_OR_MORE,
  options: { ...YES_OPTION, permanent: { help: 'Keep no copy. This cannot be undone' }, ...GUARD_OPTIONS },
  async run(invocation) {
    const request = { ...sessionsRequest(invocation), permanent: invocation.options.permanent }
    if (!invocation.options.yes) {
      const plan = await planDelete(request)
      await confirm(invocation, { value: plan, text: describe(plan, request.permanent), question: 'Delete?' })
    }
    await changeAndReport(invocation, (task) => deleteSessions(request, task))
  },
})
