import { type MissingFolder, missingFolders } from '../../changes/missing-folders.ts'
import { type Move, move, planMove } from '../../changes/move.ts'
import { nameOf } from '../../model/naming.ts'
import { requireSessions } from '../../opencode/sessions/lookup.ts'
import { withStore } from '../../opencode/store.ts'
import { commandLine } from '../../setup/programs.mjs'
import { UsageError } from '../../support/errors.ts'
import { plural } from '../../support/format.ts'
import { absolutePath, withTilde } from '../../support/paths.ts'
import { oneLine } from '../../support/text.ts'
import { changeAndReport, DRY_RUN_OPTION, GUARD_OPTIONS, guardedRequest } from '../changing.ts'
import { defineCommand } from '../command.ts'

const shown = (path: string): string => oneLine(withTilde(path), 500)

function describeMissing(folders: MissingFolder[]): string {
  if (folders.length === 0) return "Every session's folder exists."
  const lines = folders.flatMap(({ directory, sessions, suggestion }) => [
    `${shown(directory)} is missing, with ${plural(sessions, 'session')}`,
    `  ${oneLine(commandLine(['opencode-session', 'move', '--from', directory, '--to', suggestion ?? 'DIR']), 2000)}`,
  ])
  return lines.join('\n')
}

function describeMoves(moves: Move[]): string {
  const lines = moves.map(({ session, to }) => `  ${nameOf(session)}: ${shown(session.directory)} → ${shown(to)}`)
  return [`This would move ${plural(moves.length, 'session')}, sub-agents included.`, ...lines].join('\n')
}

async function askForDestination(store: string, ids: string[], from: string | undefined): Promise<never> {
  const sessions = await withStore(store, (opened) => requireSessions(opened, ids))
  const [missing] = await missingFolders({
    store,
    directories: from ? [from] : sessions.map(({ directory }) => directory),
  })
  const hint = missing?.suggestion ? ` The same repository is now in ${shown(missing.suggestion)}.` : ''
  throw new UsageError(`Say where to move them with --to DIR.${hint}`)
}

export default defineCommand({
  usage: ['move', 'move ID... --to DIR [--dry-run]', 'move --from OLD --to NEW [--dry-run]'],
  summary: 'Attach sessions, with their sub-agents, to another folder. Alone, it lists the folders that are missing.',
  arity: [0, Infinity],
  options: {
    to: { value: 'DIR', help: 'The new folder' },
    from: { value: 'DIR', help: 'Move every session in or under this path' },
    ...DRY_RUN_OPTION,
    ...GUARD_OPTIONS,
  },
  async run(invocation) {
    const { store, args: ids, options, output } = invocation
    const from = options.from && absolutePath(options.from)
    if (ids.length === 0 && !from && !options.to) {
      const folders = await missingFolders({ store })
      return output(folders, () => describeMissing(folders))
    }
    if (ids.length > 0 === Boolean(from))
      throw new UsageError('Name the sessions to move either by id or with --from OLD.')

    const to = options.to ? absolutePath(options.to) : await askForDestination(store, ids, from)
    const request = { ...guardedRequest(invocation), to, ...(from ? { from } : { ids }) }
    if (!options['dry-run']) return changeAndReport(invocation, (task) => move(request, task))
    const moves = await planMove(request)
    output(moves, () => describeMoves(moves))
  },
})
