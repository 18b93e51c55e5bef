import { listSecrets, type SecretList } from '../../secrets/list.ts'
import { NONE_FOUND, ROTATE, unlistedWords } from '../../secrets/wording.ts'
import { defineCommand } from '../command.ts'
import { secretsTable } from '../secrets-table.ts'
import { warn } from '../terminal.ts'

function describe({ secrets, unlisted }: SecretList): string {
  const advice = `${ROTATE} Then remove them with: opencode-session redact --secrets [HANDLE...]`
  return [
    ...(secrets.length > 0 ? [...secretsTable(secrets), '', advice] : [NONE_FOUND]),
    ...(unlisted > 0 ? [`--all also lists ${unlistedWords(unlisted)}.`] : []),
  ].join('\n')
}

export default defineCommand({
  usage: ['secrets [--session ID] [--all]'],
  summary: 'List the keys, tokens and passwords in your history, and who was sent them.',
  options: {
    session: { value: 'ID', help: 'Look only in this session and its sub-agents' },
    all: { help: 'Also list placeholders, test values and ordinary words' },
  },
  async run({ store, options: { session, all }, task, output }) {
    const list = await listSecrets({ store, session, all }, task)
    output(list, () => describe(list))
    for (const note of list.notes) warn(note)
  },
})
