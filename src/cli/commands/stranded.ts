import { listStranded, locateStranded } from '../../maintenance/recovery/stranded.ts'
import { printable } from '../../support/text.ts'
import { streamTranscripts } from '../../transcript/transcript.ts'
import { defineCommand, RAW_OPTION } from '../command.ts'
import { strandedTable } from '../stranded-table.ts'
import { warn } from '../terminal.ts'

const NEXT_STEPS = 'Read one with "stranded ID", save it with "export ID --stranded", or bring it in with "recover ID".'

export default defineCommand({
  usage: ['stranded [ID] [--from FILE]'],
  summary: 'List sessions that the store in use does not show, or read one of them.',
  arity: [0, 1],
  options: { from: { value: 'FILE', help: 'Look only in this store' }, ...RAW_OPTION },
  async run({ store, args: ids, options: { from, raw }, task, json, output }) {
    if (ids.length > 0) {
      const source = await locateStranded({ store, ids, from })
      let transcript = ''
      const notes = await streamTranscripts({ ...source, ids, masked: !raw }, (piece) => {
        transcript += piece
      })
      output({ id: ids[0], source, transcript }, () => printable(transcript.trimEnd()))
      for (const note of notes) warn(note)
      return
    }

    const { sessions, notes } = await listStranded({ store, from }, task)
    output(sessions, () => (sessions.length > 0 ? strandedTable(sessions) : 'No sessions are stranded.'))
    for (const note of notes) warn(note)
    if (sessions.length > 0 && !json) warn(NEXT_STEPS)
  },
})
