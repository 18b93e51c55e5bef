import { fork } from '../../changes/fork.ts'
import { resumeCommand } from '../../setup/resume.ts'
import { report } from '../changing.ts'
import { defineCommand } from '../command.ts'
import { openHere } from '../resuming.ts'
import { isTerminal, STDIN, STDOUT } from '../terminal.ts'

export default defineCommand({
  usage: ['fork ID [--at MESSAGE_ID] [--no-open]'],
  summary: 'Start a new session from a copy of a conversation, and on a terminal open it in OpenCode.',
  arity: [1, 1],
  options: {
    at: { value: 'MESSAGE_ID', help: 'The last message to take (the last of all)' },
    'no-open': { help: 'Only make the fork' },
  },
  async run(invocation) {
    const { store, args, options, json, task } = invocation
    const result = await fork({ store, id: args[0] ?? '', at: options.at }, task)
    report(invocation, result)
    if (!json && !options['no-open'] && isTerminal(STDIN) && isTerminal(STDOUT))
      openHere(await resumeCommand({ store, id: result.id }))
  },
})
