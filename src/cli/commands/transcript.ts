import { requireSessions } from '../../store/sessions.ts'
import { withStore } from '../../store/store.ts'
import { fs } from '../../support/builtins.ts'
import { UsageError } from '../../support/errors.ts'
import { printable } from '../../support/text.ts'
import { saveTranscripts, streamTranscript } from '../../transcript/transcript.ts'
import { defineCommand } from '../command.ts'
import { saveAndReport } from '../saving.ts'
import { STDOUT, warn, write } from '../terminal.ts'

export default defineCommand({
  usage: ['transcript ID... [--out DIR|-] [--reasoning]'],
  summary: 'Save whole conversations as Markdown, with their sub-agents and images.',
  arity: [1, Infinity],
  options: {
    out: { value: 'DIR', help: 'The folder to write to (your download folder); - prints it, without images' },
    reasoning: { help: "Include the model's reasoning" },
  },
  run(invocation) {
    const { store: path, args: ids, options } = invocation
    const { out, reasoning = false } = options
    if (out !== '-')
      return saveAndReport(invocation, (task) => saveTranscripts({ store: path, ids, out, reasoning }, task))
    if (invocation.json)
      throw new UsageError('--out - prints Markdown, so it cannot go with --json; use export for JSON.')

    // A pipe usually ends at a terminal too.
    const shown = fs.fstatSync(STDOUT).isFile() ? (piece: string): string => piece : printable
    return withStore(path, (store) => {
      for (const { id } of requireSessions(store, ids)) {
        for (const note of streamTranscript(store, id, reasoning, (piece) => write(STDOUT, shown(piece)))) warn(note)
      }
    })
  },
})
