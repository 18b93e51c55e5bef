import { fs } from '../support/builtins.ts'
import type { Command } from './command.ts'

/** Each command is the default export of `commands/<name>.ts`, loaded only when it is run. */
export const COMMAND_NAMES = fs
  .readdirSync(new URL('./commands', import.meta.url))
  .map((file) => file.replace(/\.ts$/, ''))

export async function loadCommand(name: string): Promise<Command> {
  const module: { default: Command } = await import(`./commands/${name}.ts`)
  return module.default
}
