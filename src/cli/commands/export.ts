import { CONVERTED_FORMATS } from '../../opencode/convert/migration.ts'
import { UsageError } from '../../support/errors.ts'
import { exportSessions } from '../../transcript/export.ts'
import { defineCommand } from '../command.ts'
import { MASK_OPTION, STRANDED_OPTIONS, saveAndReport, sessionSource } from '../saving.ts'

export default defineCommand({
  usage: [`export ID...|--all [--out DIR] [--format ${CONVERTED_FORMATS.join('|')}] [--mask]`],
  summary: 'Save sessions, with their sub-agents, as JSON that OpenCode can import.',
  arity: [0, Infinity],
  options: {
    all: { help: 'Every session; when run again, only what has changed' },
    out: { value: 'DIR', help: 'The folder to write to (your download folder)' },
    format: { choices: CONVERTED_FORMATS, help: 'Convert OpenCode 1 sessions for OpenCode 2' },
    ...MASK_OPTION,
    ...STRANDED_OPTIONS,
  },
  async run(invocation) {
    const { args: ids, options } = invocation
    const { all = false, out, mask } = options
    if (all === ids.length > 0) throw new UsageError('Give either session ids or --all.')
    if (all && (options.stranded || options.from))
      throw new UsageError('Name stranded sessions by id, or export a whole other store with --all --db FILE.')
    if (out === '-') throw new UsageError('An export can be several files, so --out takes a folder, not -.')

    const { source, inUse } = await sessionSource(invocation)
    const format = options.format ?? inUse
    return saveAndReport(invocation, (task) => exportSessions({ ...source, ids, all, out, format, mask }, task))
  },
})
