import { archive } from '../../changes/archive.ts'
import { GUARD_OPTIONS, ONE_OR_MORE, report, sessionsRequest } from '../changing.ts'
import { defineCommand } from '../command.ts'

export default defineCommand({
  usage: ['archive ID...'],
  summary: 'Archive sessions.',
  arity: ONE_OR_MORE,
  options: GUARD_OPTIONS,
  run: async (invocation) => report(invocation, await archive(sessionsRequest(invocation), invocation.task)),
})
