import { util } from '../support/builtins.ts'
import { UsageError } from '../support/errors.ts'
import { COMMON_OPTIONS, type Command, type Options, parserOptions, takesValue, type Values } from './command.ts'
import { COMMAND_NAMES } from './commands.ts'

/** Options with a value that can stand before the word which names the command. */
const LEADING_VALUE =
  /^(-n|--(db|current|context|limit|state|project|sort|since|until|session|role|tool|file|model|tag|add|remove|out|by|to|at|from|as-of|keep|map|format|older-than|text-from))$/

export const MESSAGE_OR_PART = /^(msg|prt)_/

interface Choice {
  /** Undefined where the arguments name none, which means the list. */
  name: string | undefined
  rest: string[]
}

export function chooseCommand(argv: string[]): Choice {
  for (let index = 0; index < argv.length; index++) {
    const word = argv[index] ?? ''
    if (/^(-s|--search(=|$))/.test(word)) return { name: 'search', rest: argv }
    if (LEADING_VALUE.test(word)) index++
    else if (COMMAND_NAMES.includes(word)) return { name: word, rest: argv.toSpliced(index, 1) }
    else if (word.startsWith('ses_') || MESSAGE_OR_PART.test(word)) return { name: 'show', rest: argv }
    else if (!word.startsWith('-') && !argv.some((other) => other === '-s' || other === '--search')) {
      throw new UsageError(`"${word}" is neither a command nor a session id; see opencode-session --help.`)
    }
  }
  return { name: undefined, rest: argv }
}

interface Parsed {
  args: string[]
  options: Values<Options> & Values<typeof COMMON_OPTIONS>
}

export function parseArguments(command: Command, argv: string[]): Parsed {
  const declared: Options = { ...command.options, ...COMMON_OPTIONS }
  // Checked here rather than by `strict`, which refuses a value that starts with a dash, such as a search for "--force".
  const { values, positionals, tokens } = util.parseArgs({
    args: argv,
    options: parserOptions(declared),
    strict: false,
    tokens: true,
  })
  const usage = `usage: opencode-session ${command.usage.join(', or ')}`

  for (const token of tokens) {
    if (token.kind !== 'option') continue
    const { name, rawName, value } = token
    const option = Object.hasOwn(declared, name) ? declared[name] : undefined
    if (!option) throw new UsageError(`${rawName} is not an option here; ${usage}`)
    if (!takesValue(option) && value !== undefined) throw new UsageError(`${rawName} takes no value.`)
    const swallowedOption = name !== 'search' && !token.inlineValue && value?.startsWith('--')
    if (takesValue(option) && (value === undefined || (value === '' && name !== 'search') || swallowedOption))
      throw new UsageError(`${rawName} needs a value.`)
    if (option.choices && !option.choices.includes(value ?? '')) {
      throw new UsageError(`${rawName} takes one of ${option.choices.join(', ')}, not "${value}".`)
    }
  }

  const [fewest, most] = command.arity ?? [0, 0]
  if (!values.help && positionals.length < fewest) throw new UsageError(`An argument is missing; ${usage}`)
  if (!values.help && positionals.length > most)
    throw new UsageError(`"${positionals[most]}" is one argument too many; ${usage}`)
  return { args: positionals, options: values as Parsed['options'] }
}
