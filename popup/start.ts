import type { Server } from 'node:net'
import { Cancelled, describeError, UserError } from '../src/support/errors.ts'
import { Changer } from './actions/changer.ts'
import { COMMANDS, runCommand } from './actions/commands.ts'
import type { Context } from './actions/context.ts'
import { handOver, listen } from './actions/instance.ts'
import { PAGES } from './actions/pages.ts'
import { readerHost } from './actions/reading.ts'
import { Work } from './actions/work.ts'
import { ContentSearch } from './state/content-search.ts'
import { Follower } from './state/follower.ts'
import { readSort, readTextSize, saveSort } from './state/preferences.ts'
import { WindowState } from './state/state.ts'
import { Threads } from './state/threads.ts'
import { Commands } from './widgets/commands.ts'
import { Frame } from './widgets/frame.ts'
import { applyLook } from './widgets/look/look.ts'
import { raise, showFloating } from './widgets/toolkit/floating.ts'
import { Gtk, onFailure, runMainLoop } from './widgets/toolkit/gtk.ts'
import { Shell } from './widgets/toolkit/shell.ts'

export interface StartOptions {
  db: string
  current: string | undefined
  demo: boolean
}

/** Joins the state, the widgets and the actions. Nothing else knows them all. */
function assemble({ db, current, demo }: StartOptions, quit: () => Promise<void>): Context {
  const state = new WindowState({ db, current, sort: readSort(), textSize: readTextSize() })
  state.watch(['sort'], ({ sort }, before) => sort !== before.sort && saveSort(sort))
  applyLook(state)
  const shell = new Shell(demo ? 'OpenCode Sessions (demo)' : 'OpenCode Sessions', 1120, 700)
  onFailure((error) => {
    if (!(error instanceof Cancelled)) shell.notify({ text: describeError(error, state.now.db), failed: true })
  })

  const follower = new Follower(state)
  const threads = new Threads()
  new ContentSearch(state, threads)
  const work = new Work(shell, threads)
  const commands = new Commands(state, COMMANDS, (name, messageId) => runCommand(context, name, messageId))
  const changer = new Changer({ state, shell, work, threads, follower }, () =>
    Promise.all([follower.reload(), PAGES[state.now.page]?.load?.(context)]),
  )
  const frame = new Frame({
    state,
    commands,
    shell,
    follower,
    readerHost: readerHost(() => context),
    pages: Object.keys(PAGES),
    createPage: async (page) => PAGES[page]?.create?.(context),
    demoStore: demo ? db : undefined,
  })
  const context: Context = { state, follower, threads, work, changer, commands, shell, frame, firstStore: db, quit }
  return context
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
  /** The window goes at once; the process stays until no change is half made. */
  const quit = async (): Promise<void> => {
    shell.window.setVisible(false)
    server?.close()
    await work.finish()
    process.exit(0)
  }
  /** Makes this the window that later starts on the store raise. */
  const answerFor = async (db: string): Promise<void> => {
    server?.close()
    server = await listen(db, (current) => {
      state.setCurrent(current ?? state.now.current)
      void raise(shell.window)
    })
  }

  const context = assemble(options, quit)
  const { state, shell, work, follower } = context
  shell.window.on('close-request', () => {
    void quit()
    return true
  })
  // In this order, or node-gtk would enter the loop from inside a signal that showing the window emits.
  const shown = showFloating(shell.window)
  runMainLoop()
  await shown
  ready()
  await answerFor(options.db)
  if (!server && (await handOver(options.db, options.current))) process.exit(0)
  state.watch(['db'], ({ db }, before) => db !== before.db && answerFor(db))
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, quit)
  // Left alone, V8 keeps 50 MB of garbage, and does not see what a discarded widget holds. Set any sooner, the flag
  // would make it reject the code that Node ships ready compiled.
  process.getBuiltinModule('node:v8').setFlagsFromString('--optimize-for-size')
  await follower.start()
  // Saved now, in case the window stays open until the desktop is shut down.
  process.getBuiltinModule('node:module').flushCompileCache()
  return context
}
