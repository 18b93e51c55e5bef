import { buildIndex } from '../../search/index/build.ts'
import { formatBytes, plural } from '../../support/format.ts'
import { withTilde } from '../../support/paths.ts'
import { printable } from '../../support/text.ts'
import { defineCommand } from '../command.ts'

export default defineCommand({
  usage: ['index [--new]'],
  summary: 'Build the search index, reading every message. Searches keep it current by themselves.',
  options: { new: { help: 'Read only what OpenCode has added or changed, and so miss edits by other programs' } },
  async run({ store, options, task, output }) {
    const state = await buildIndex({ store, reread: !options.new }, task)
    const contents = `${plural(state.messages, 'message')} of ${plural(state.sessions, 'session')}`
    output(state, () => `Indexed ${contents}: ${formatBytes(state.bytes)} in ${printable(withTilde(state.path))}`)
  },
})
