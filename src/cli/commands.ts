import type { Command } from './command.ts'

/** In the order of the help. Each is the default export of `commands/<name>.ts`, loaded only when it is run. */
export const COMMAND_NAMES = ['list', 'archive', 'restore', 'rename', 'undo', 'delete', 'trash', 'undelete', 'backup']

export async function loadCommand(name: string): Promise<Command> {
  const module: { default: Command } = await import(`./commands/${name}.ts`)
  return module.default
}
