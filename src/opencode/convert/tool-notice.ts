// The words are OpenCode's own, so that a converted session continues as a migrated one does.

const RENAMED = { bash: 'shell', task: 'subagent', apply_patch: 'patch' }
const TAKING_PATH = ['read', 'edit', 'write']

const code = (name: string): string => `\`${name}\``

/** Tells the model how the v1 tools that it has been calling differ in v2. Undefined if none does. */
export function toolNotice(used: ReadonlySet<string>): string | undefined {
  const renamed = Object.entries(RENAMED)
    .filter(([name]) => used.has(name))
    .map(([name, newName]) => `${code(name)} is now ${code(newName)}`)
  const takingPath = TAKING_PATH.filter((name) => used.has(name)).map(code)
  const changes = [
    renamed.length === 1 && `The ${renamed[0]?.replace(' is now', ' tool is now')} and must be called by that name.`,
    renamed.length > 1 &&
      `The following tools were renamed and must be called by their new names: ${renamed.join('; ')}.`,
    used.has('task') &&
      'The `subagent` tool takes `agent` instead of `subagent_type` and `sessionID` instead of `task_id`.',
    takingPath.length === 1 && `The ${takingPath[0]} tool now takes \`path\` instead of \`filePath\`.`,
    takingPath.length > 1 && `The following tools now take \`path\` instead of \`filePath\`: ${takingPath.join(', ')}.`,
    used.has('skill') && 'The `skill` tool now takes `id` instead of `name`.',
    used.has('todowrite') &&
      'The `todowrite` tool is no longer available by default. Only call it if it is in your tool list.',
  ].filter((change) => change !== false)
  return changes.length > 0 ? ['The available tools have changed.', ...changes].join('\n\n') : undefined
}
