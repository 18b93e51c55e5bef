import type { Command } from './command.ts'

/** In the order of the help. Each is the default export of `commands/<name>.ts`, loaded only when it is run. */
export const COMMAND_GROUPS = {
  Find: ['list', 'show', 'search', 'blame', 'index'],
  'Carry on': ['status', 'resume', 'fork'],
  Change: ['archive', 'restore', 'rename', 'pin', 'unpin', 'tag', 'move', 'undo'],
  Delete: ['delete', 'trash', 'undelete', 'clean'],
  Secrets: ['secrets', 'redact'],
  Save: ['transcript', 'export', 'import', 'backup', 'sync'],
  Report: ['stats', 'usage', 'disk'],
  Mend: ['stores', 'stranded', 'recover', 'repair', 'reclaim'],
  Install: ['setup', 'doctor', 'completions'],
}

export const COMMAND_NAMES = Object.values(COMMAND_GROUPS).flat()

export async function loadCommand(name: string): Promise<Command> {
  const module: { default: Command } = await import(`./commands/${name}.ts`)
  return module.default
}
