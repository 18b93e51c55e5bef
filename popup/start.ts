import type { Server } from 'node:net'
import { Cancelled, describeError, UserError } from '../src/support/errors.ts'
import { COMMANDS, runCommand } from './actions/commands.ts'
import type { Context } from './actions/context.ts'
import { handOver, listen } from './actions/instance.ts'
import { PAGES } from './actions/pages.ts'
import { showFirstScreens } from './state/first-screen.ts'
import { readSort, readTextSize, saveSort } from './state/preferences.ts'
import { WindowState } from './state/state.ts'
import { Commands } from './widgets/commands.ts'
import { Frame } from './widgets/frame.ts'
import { applyLook } from './widgets/look/look.ts'
import { raise, showFloating } from './widgets/toolkit/floating.ts'
import { after, endMainLoop, Gtk, onFailure, runMainLoop } from './widgets/toolkit/gtk.ts'
import { Shell } from './widgets/toolkit/shell.ts'

export interface StartOptions {
  db: string
  current: string | undefined
  demo: boolean
}

const LONGEST_EXIT = 3000

/**
 * Makes only what the first frame shows. The keys are installed straight after that frame, before any more input is read,
 * so only a shortcut that is pressed before the window is drawn does nothing.
 */
function assemble({ db, current, demo }: StartOptions, equipped: Promise<Context>) {
  const state = new WindowState({ db, current, sort: readSort(), textSize: readTextSize() })
  state.watch(['sort'], ({ sort }, before) => sort !== before.sort && saveSort(sort))
  const followDesktop = applyLook(state)
  const shell = new Shell(demo ? 'OpenCode Sessions (demo)' : 'OpenCode Sessions', 1120, 700)
  onFailure((error) => {
    if (!(error instanceof Cancelled)) shell.notify({ text: describeError(error, state.now.db), failed: true })
  })
  showFirstScreens(state)
  const commands = new Commands(state, COMMANDS, async (name, messageId) => runCommand(await equipped, name, messageId))
  const frame = new Frame({
    state,
    commands,
    shell,
    countMessages: async (id) => (await equipped).follower.countMessages(id),
    pages: Object.keys(PAGES),
    createPage: async (page) => PAGES[page]?.create?.(await equipped),
    demoStore: demo ? db : undefined,
  })
  return { state, commands, shell, frame, followDesktop }
}

/** Shows the window, or raises the one that is open on this store, and then calls `ready`. */
export async function start(options: StartOptions, ready: () => void): Promise<Context | undefined> {
  if (await handOver(options.db, options.current)) {
    ready()
    return undefined
  }
  if (!Gtk.initCheck()) {
    throw new UserError(
      'There is no display to open the window on; run it in a desktop session, or use opencode-session.',
    )
  }

  let server: Server | undefined
  const equipped = Promise.withResolvers<Context>()
  /** The window goes at once; the process stays until no change is half made. */
  const quit = async (): Promise<void> => {
    shell.window.setVisible(false)
    server?.close()
    await context?.work.finish()
    // On Node 24, process.exit can wait for ever for a compiler thread, so it is only the last resort.
    after(LONGEST_EXIT, async () => {
      await context?.work.finish()
      process.exit(0)
    })
    context?.follower.stop()
    await context?.threads.cancelAll()
    endMainLoop()
  }
  /** Makes this the window that later starts on the store raise. */
  const answerFor = async (db: string): Promise<void> => {
    server?.close()
    server = await listen(db, (current) => {
      state.setCurrent(current ?? state.now.current)
      void raise(shell.window)
    })
  }

  let context: Context | undefined
  const { followDesktop, ...drawn } = assemble(options, equipped.promise)
  const { state, shell } = drawn
  shell.window.on('close-request', () => {
    void quit()
    return true
  })
  // In this order, or node-gtk would enter the loop from inside a signal that showing the window emits.
  const shown = showFloating(shell.window)
  runMainLoop()
  await shown
  ready()
  const answering = answerFor(options.db)
  const { equip } = await import('./equip.ts')
  context = equip({ ...drawn, firstStore: options.db, quit })
  equipped.resolve(context)
  followDesktop()
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, quit)
  await answering
  if (!server && (await handOver(options.db, options.current))) {
    await quit()
    return undefined
  }
  state.watch(['db'], ({ db }, before) => db !== before.db && answerFor(db))
  // Left alone, V8 keeps 200 MB of garbage, and does not see what a discarded widget holds. Set any sooner, the flag
  // would make it reject the code that Node ships ready compiled.
  process.getBuiltinModule('node:v8').setFlagsFromString('--optimize-for-size')
  await context.follower.start()
  // Saved now, in case the window stays open until the desktop is shut down.
  process.getBuiltinModule('node:module').flushCompileCache()
  return context
}
