import { UsageError } from '../../support/errors.ts'
import { oneLine } from '../../support/text.ts'
import { defineCommand } from '../command.ts'
import { complete } from '../completion/candidates.ts'
import { SCRIPTS } from '../completion/scripts.ts'

export default defineCommand({
  usage: ['completions bash|zsh|fish'],
  summary: 'Print the script that makes a shell complete commands, options and session ids.',
  arity: [1, Infinity],
  options: {},
  async run({ args: [shell = '', ...typed], output }) {
    const script = SCRIPTS.get(shell)
    if (!script) throw new UsageError(`There are completions for ${[...SCRIPTS.keys()].join(', ')}, not "${shell}".`)
    const current = typed.pop()
    if (current === undefined) return output({ shell, script }, () => script)

    const found = await complete(typed, current)
    if (found.length === 0) return
    output(found, () => {
      if (typeof found === 'string') return `:${found}`
      return found
        .map(({ word, description }) => (description ? `${word}\t${oneLine(description, 70)}` : word))
        .join('\n')
    })
  },
})
