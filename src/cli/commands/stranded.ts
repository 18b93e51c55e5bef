import { listStranded, withStranded } from '../../maintenance/recovery/stranded.ts'
import { maskSecrets } from '../../support/secrets.ts'
import { printable } from '../../support/text.ts'
import { optionalWhen } from '../../support/when.ts'
import { streamFrom } from '../../transcript/transcript.ts'
import { AS_OF_OPTION, defineCommand, RAW_OPTION } from '../command.ts'
import { strandedTable } from '../stranded-table.ts'
import { warn } from '../terminal.ts'

const NEXT_STEPS = 'Read one with "stranded ID", save it with "export ID --stranded", or bring it in with "recover ID".'

export default defineCommand({
  usage: ['stranded [ID] [--from FILE|DIR [--as-of WHEN]]'],
  summary: 'List sessions that the store in use does not show, or read one of them.',
  arity: [0, 1],
  options: {
    from: { value: 'FILE', help: 'Look only in this store or backup folder' },
    ...AS_OF_OPTION,
    ...RAW_OPTION,
  },
  async run({ store, args: ids, options: { from, raw, 'as-of': asOf }, task, json, output }) {
    const request = { store, from, asOf: optionalWhen(asOf) }
    const [id] = ids
    if (id !== undefined) {
      const notes = await withStranded({ ...request, id }, (holder, source) => {
        const pieces: string[] = []
        const problems = streamFrom(holder, { ids, mask: raw ? undefined : { text: maskSecrets } }, (piece) =>
          pieces.push(piece),
        )
        const transcript = pieces.join('')
        output({ id, source, transcript }, () => printable(transcript.trimEnd()))
        return problems
      })
      for (const note of notes) warn(note)
      return
    }

    const { sessions, notes } = await listStranded(request, task)
    output(sessions, () => (sessions.length > 0 ? strandedTable(sessions) : 'No sessions are stranded.'))
    for (const note of notes) warn(note)
    if (sessions.length > 0 && !json) warn(NEXT_STEPS)
  },
})
