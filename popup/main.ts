import { locateStore } from '../src/opencode/locate.ts'
import { fs, util } from '../src/support/builtins.ts'
import { describeError, UsageError } from '../src/support/errors.ts'

const USAGE = `Usage: session-list-popup [--db FILE] [--current ID]

Opens a window on OpenCode's sessions, or raises the one that is open.

  --db FILE      the store to show (default: the one that OpenCode uses)
  --current ID   the session that you are in: it is marked, and cannot be archived or deleted
  --demo         label the store that --db names as a demonstration`

function parse(args: string[]) {
  const text = { type: 'string' } as const
  const flag = { type: 'boolean' } as const
  try {
    return util.parseArgs({ args, options: { db: text, current: text, demo: flag, help: { ...flag, short: 'h' } } })
      .values
  } catch (error) {
    throw new UsageError(`${describeError(error).split(/\.\s/)[0]}; see session-list-popup --help.`)
  }
}

async function loadWindow(): Promise<typeof import('./start.ts')> {
  try {
    return await import('./start.ts')
  } catch (error) {
    return (await import('../src/setup/rescue.ts')).rescueWindow(error)
  }
}

/** Tells the plugin, which waits on the descriptor, that a window is on the screen. */
function announceReady(descriptor: string | undefined): void {
  if (!descriptor) return
  try {
    fs.writeSync(Number(descriptor), 'ready\n')
    fs.closeSync(Number(descriptor))
  } catch {
    // Whoever started the window no longer waits for it.
  }
}

export async function main(argv: string[]): Promise<void> {
  const readyDescriptor = process.env.SESSION_POPUP_READY_FD
  delete process.env.SESSION_POPUP_READY_FD
  try {
    const { db, current, demo = false, help } = parse(argv)
    if (help) return console.log(USAGE)
    if (demo && !db) throw new UsageError('--demo would call your own sessions made up; name a store with --db.')
    const options = { db: locateStore(db), current, demo }
    const { start } = await loadWindow()
    await start(options, () => announceReady(readyDescriptor))
  } catch (error) {
    console.error(describeError(error))
    process.exit(error instanceof UsageError ? 2 : 1)
  }
}
