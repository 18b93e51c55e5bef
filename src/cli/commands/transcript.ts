import { fs } from '../../support/builtins.ts'
import { UsageError } from '../../support/errors.ts'
import { printable } from '../../support/text.ts'
import { saveTranscripts, streamTranscripts } from '../../transcript/transcript.ts'
import { defineCommand } from '../command.ts'
import { MASK_OPTION, STRANDED_OPTIONS, saveAndReport, sessionSource } from '../saving.ts'
import { STDOUT, stopIfUnread, warn, write } from '../terminal.ts'

export default defineCommand({
  usage: ['transcript ID... [--out DIR|-] [--reasoning] [--mask]'],
  summary: 'Save whole conversations as Markdown, with their sub-agents and images.',
  arity: [1, Infinity],
  options: {
    out: { value: 'DIR', help: 'The folder to write to (your download folder); - prints it, without images' },
    reasoning: { help: "Include the model's reasoning" },
    ...MASK_OPTION,
    ...STRANDED_OPTIONS,
  },
  async run(invocation) {
    const { out, reasoning, mask } = invocation.options
    if (out === '-' && invocation.json)
      throw new UsageError('--out - prints Markdown, so it cannot go with --json; use export for JSON.')
    const request = { ...(await sessionSource(invocation)).source, ids: invocation.args, reasoning, mask }
    if (out !== '-') return saveAndReport(invocation, (task) => saveTranscripts({ ...request, out }, task))

    // A pipe usually ends at a terminal too.
    const shown = fs.fstatSync(STDOUT).isFile() ? (piece: string): string => piece : printable
    const notes = await streamTranscripts(request, (piece) => {
      write(STDOUT, shown(piece))
      stopIfUnread()
    })
    for (const note of notes) warn(note)
  },
})
