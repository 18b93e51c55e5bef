import { UserError } from '../src/support/errors.ts'
import { App, type AppOptions } from './app.ts'
import { handOver } from './instance.ts'
import { keepMemoryLow } from './memory.ts'
import { Gtk, runMainLoop } from './toolkit/gtk.ts'

/** Shows the window, or raises the one that is open on this store, and then calls `ready`. */
export async function start(options: AppOptions, ready: () => void): Promise<App | undefined> {
  if (await handOver(options.db, options.current)) {
    ready()
    return undefined
  }
  if (!Gtk.initCheck()) {
    throw new UserError(
      'There is no display to open the window on; run it in a desktop session, or use opencode-session.',
    )
  }

  const app = new App(options)
  runMainLoop()
  await app.show()
  ready()
  const outrun = !(await app.listen()) && (await handOver(options.db, options.current))
  if (outrun) process.exit(0)
  keepMemoryLow()
  await app.finishStarting()
  // Saved now, in case the window stays open until the desktop is shut down.
  process.getBuiltinModule('node:module').flushCompileCache()
  return app
}
