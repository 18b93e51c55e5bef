import { type Choice, TEXT_LIMIT } from '../../maintenance/redact/choose.ts'
import { NO_SECRET, planRedact, type RedactPlan, redact } from '../../maintenance/redact/redact.ts'
import { nameOf } from '../../model/naming.ts'
import { REDACTION_REACH, redactionHeading } from '../../secrets/wording.ts'
import { fs } from '../../support/builtins.ts'
import { errorCode, UsageError, UserError } from '../../support/errors.ts'
import { absolutePath, withTilde } from '../../support/paths.ts'
import { oneLine } from '../../support/text.ts'
import { confirm, YES_OPTION } from '../asking.ts'
import { changeAndReport, GUARD_OPTIONS, guardedRequest, report } from '../changing.ts'
import { defineCommand } from '../command.ts'
import { secretsTable } from '../secrets-table.ts'
import { isTerminal, STDIN, warn } from '../terminal.ts'

function describe(plan: RedactPlan): string {
  const {
    chosen: { secrets },
    sessions,
    files,
  } = plan
  return [
    ...(secrets.length > 0 ? [...secretsTable(secrets, { withHolders: false }), ''] : []),
    redactionHeading(plan),
    ...sessions.map((session) => `  ${nameOf(session)}: ${session.places.join(', ')}`),
    ...files.map((path) => `  ${oneLine(withTilde(path))}`),
    REDACTION_REACH,
  ].join('\n')
}

/** Reads no further than the core needs in order to refuse it. */
async function readText(file: string): Promise<string> {
  if (file === '-' && isTerminal(STDIN)) warn('Paste the text, then press Enter and Ctrl+D.')
  const source =
    file === '-' ? fs.createReadStream('', { fd: STDIN, autoClose: false }) : fs.createReadStream(absolutePath(file))
  let text = ''
  try {
    for await (const piece of source.setEncoding('utf8')) {
      text += piece
      if (text.length > 2 * TEXT_LIMIT) break
    }
  } catch (error) {
    // The name is not repeated, since it may be the text itself.
    if (errorCode(error) !== 'ENOENT') throw error
    throw new UserError('There is no such file; --text-from takes a file that holds the text, or - for standard input.')
  }
  return text
}

export default defineCommand({
  usage: ['redact --secrets [HANDLE...]|--text-from FILE|PART_ID [--session ID] [--yes]'],
  summary: 'Erase secrets, a text or one part from your history. This cannot be undone.',
  arity: [0, Infinity],
  options: {
    secrets: { help: 'The secrets with these handles, or all that secrets lists' },
    'text-from': { value: 'FILE', help: 'The text in this file; - reads standard input' },
    session: { value: 'ID', help: 'Only in this session and its sub-agents' },
    ...YES_OPTION,
    ...GUARD_OPTIONS,
  },
  async run(invocation) {
    const { args, options, task } = invocation
    const [file, [partId = '']] = [options['text-from'], args]
    const choices = Number(file !== undefined) + (options.secrets ? 1 : args.length)
    if (choices !== 1) throw new UsageError('Give one of --secrets, --text-from FILE and a part id.')
    const choice: Choice = options.secrets
      ? { secrets: args }
      : file === undefined
        ? { partId }
        : { text: await readText(file) }
    const request = { ...guardedRequest(invocation), choice, session: options.session }
    if (options.yes) return changeAndReport(invocation, (watched) => redact(request, watched))

    const plan = await planRedact(request, task)
    const { chosen, ...where } = plan
    if ('secrets' in choice && chosen.secrets.length === 0)
      report(invocation, { changeId: null, summary: NO_SECRET, ids: [], notes: chosen.notes })
    else {
      const value = { what: chosen.what, secrets: chosen.secrets, ...where }
      await confirm(invocation, { value, text: describe(plan), question: 'Redact?' })
      await changeAndReport(invocation, (watched) => redact({ ...request, choice: chosen }, watched))
    }
  },
})
