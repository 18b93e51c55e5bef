import { damagedStores } from '../opencode/faults/reading.ts'
import { locateStore } from '../opencode/locate.ts'
import { describeError, UsageError } from '../support/errors.ts'
import { maskData, maskSecrets } from '../support/secrets.ts'
import { chooseCommand, parseArguments } from './arguments.ts'
import { loadCommand } from './commands.ts'
import { clearProgress, print, printJson, ReaderGone, terminalTask, warn } from './terminal.ts'

export async function main(argv: string[]): Promise<void> {
  try {
    await dispatch(argv)
  } catch (error) {
    if (error instanceof ReaderGone) return
    warn(describeError(error))
    process.exitCode = error instanceof UsageError ? 2 : 1
  }
  clearProgress()
}

async function dispatch(argv: string[]): Promise<void> {
  const { name, rest } = chooseCommand(argv)
  const command = await loadCommand(name ?? 'list')
  const { args, options } = parseArguments(command, rest)
  if (options.help) {
    const { commandHelp, overallHelp } = await import('./help.ts')
    return print(name ? commandHelp(command) : await overallHelp())
  }

  const masks = 'raw' in command.options && !options.raw
  await command.run({
    args,
    options,
    json: options.json === true,
    task: terminalTask(),
    get store() {
      return locateStore(options.db)
    },
    output(value, text) {
      if (!options.json) print(masks ? maskSecrets(text()) : text())
      else printJson(JSON.stringify(masks ? maskData(value) : value, null, 2))
    },
  })
  for (const path of name === 'repair' || options.deep ? [] : damagedStores)
    warn(
      `${path} has damaged pages, so this may be incomplete; opencode-session doctor --deep says what cannot be read.`,
    )
}
