import { tag } from '../../changes/tags.ts'
import { ONE_OR_MORE, report } from '../changing.ts'
import { defineCommand } from '../command.ts'

export default defineCommand({
  usage: ['tag ID... --add|--remove TAG'],
  summary: 'Put tags on sessions or take them off. Lists and searches then take --tag.',
  arity: ONE_OR_MORE,
  options: {
    add: { value: 'TAG', multiple: true, help: 'Add this tag, or several with commas between them' },
    remove: { value: 'TAG', multiple: true, help: 'Remove this tag, or several' },
  },
  async run(invocation) {
    const { store, args: ids, options, task } = invocation
    report(invocation, await tag({ store, ids, add: options.add?.join(), remove: options.remove?.join() }, task))
  },
})
