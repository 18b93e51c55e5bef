import { pin } from '../../changes/pins.ts'
import { ONE_OR_MORE, report } from '../changing.ts'
import { defineCommand } from '../command.ts'

export default defineCommand({
  usage: ['pin ID...'],
  summary: 'Put sessions first in lists, and keep clean away from them.',
  arity: ONE_OR_MORE,
  options: {},
  async run(invocation) {
    report(invocation, await pin({ store: invocation.store, ids: invocation.args }, invocation.task))
  },
})
