import { archive } from '../../changes/archive.ts'
import { changeAndReport, GUARD_OPTIONS, ONE_OR_MORE, sessionsRequest } from '../changing.ts'
import { defineCommand } from '../command.ts'

export default defineCommand({
  usage: ['archive ID...'],
  summary: 'Archive sessions.',
  arity: ONE_OR_MORE,
  options: GUARD_OPTIONS,
  run: async (invocation) => changeAndReport(invocation, (task) => archive(sessionsRequest(invocation), task)),
})
