// Loads GTK. Only the 4.8 API may be used: that is what Debian 12 has.
import { createRequire } from 'node:module'
import type * as NodeGtk from 'node-gtk'

export const PROGRAM = 'session-list-popup'

/** The environment as the user gave it, for the programs that the window starts. */
export const userEnvironment = { ...process.env }
const OWN_VARIABLES = ['GSK_RENDERER', 'GDK_DISABLE', 'GDK_DEBUG']

// The window is text and boxes, so starting OpenGL would cost more than it could ever save.
process.env.GSK_RENDERER ??= 'cairo'

const gi: typeof NodeGtk = createRequire(import.meta.url)('node-gtk')

export const GLib = gi.require('GLib', '2.0')
GLib.setPrgname(PROGRAM)
export const Gtk = gi.require('Gtk', '4.0')
export const Gdk = gi.require('Gdk', '4.0')
export const Gio = gi.require('Gio', '2.0')
export const Pango = gi.require('Pango', '1.0')
export const GdkPixbuf = gi.require('GdkPixbuf', '2.0')

if (process.env.GSK_RENDERER === 'cairo') {
  if (Gtk.getMinorVersion() >= 16) process.env.GDK_DISABLE ??= 'gl,vulkan'
  else process.env.GDK_DEBUG ??= 'gl-disable'
}

export type Widget = InstanceType<typeof Gtk.Widget>
export type Window = InstanceType<typeof Gtk.Window>
export type Box = InstanceType<typeof Gtk.Box>
export type Button = InstanceType<typeof Gtk.Button>
export type Label = InstanceType<typeof Gtk.Label>

/** For opening a file or a link in a program that gets the user's environment, and not ours. */
export function launchContext(): InstanceType<typeof Gio.AppLaunchContext> {
  const context = Gdk.Display.getDefault()?.getAppLaunchContext() ?? new Gio.AppLaunchContext()
  for (const name of OWN_VARIABLES) {
    const value = userEnvironment[name]
    if (value === undefined) context.unsetenv(name)
    else context.setenv(name, value)
  }
  return context
}

let reportFailure: (error: unknown) => void = console.error

export function onFailure(report: (error: unknown) => void): void {
  reportFailure = report
  process.on('unhandledRejection', report)
}

/** node-gtk ends the process when a callback throws, so every callback goes through this. */
export function guarded<Args extends unknown[], Result>(callback: (...args: Args) => Result) {
  return (...args: Args): Result | undefined => {
    try {
      return callback(...args)
    } catch (error) {
      reportFailure(error)
      return undefined
    }
  }
}

const signals = gi.require('GObject', '2.0').Object.prototype
const connect = signals.on
signals.on = function (signal: string, callback: (...args: never[]) => unknown, after?: boolean) {
  return connect.call(this, signal, guarded(callback), after)
}

function idle(priority: number, callback: () => void): void {
  GLib.idleAdd(priority, () => {
    guarded(callback)()
    return false
  })
}

export function beforeNextFrame(callback: () => void): void {
  idle(GLib.PRIORITY_HIGH, callback)
}

/** Settles after the next frame and any waiting input. Awaiting it between steps keeps a long job from stalling. */
export function laidOut(widget: Widget): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>()
  const afterInput = (): boolean => {
    idle(GLib.PRIORITY_DEFAULT_IDLE, resolve)
    return false
  }
  // On the window, since a widget that is removed meanwhile would keep the callback, and all that it holds.
  const window = widget.getRoot()
  if (window) window.addTickCallback(afterInput)
  else afterInput()
  return promise
}

/** Settles once a shown window has been drawn again. */
export function nextFrame(window: Window): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>()
  window.getFrameClock()?.once('after-paint', resolve)
  window.queueDraw()
  return promise
}

let loopEnded = false

/**
 * Runs GTK's and Node's events until `endMainLoop`. Left to itself, node-gtk runs promise callbacks while GLib prepares to poll.
 * GDK holds the Wayland connection at that moment, so a call that waits for the compositor would hang for ever.
 * They are run after each round of events instead.
 */
export function runMainLoop(): void {
  const runPendingCallbacks: () => void = Reflect.get(process, '_tickCallback')
  const context = GLib.MainContext.default()
  // Entered from a promise, the loop would keep every other promise waiting.
  process.nextTick(() => {
    // node-gtk joins Node's events to GLib's when a loop first runs.
    const first = GLib.MainLoop.new(null, false)
    beforeNextFrame(() => first.quit())
    first.run()
    for (runPendingCallbacks(); !loopEnded; runPendingCallbacks()) context.iteration(true)
  })
}

/** Hands the events back to Node, which ends the process once it has nothing left to wait for. */
export function endMainLoop(): void {
  loopEnded = true
  GLib.MainContext.default().wakeup()
}

/** A timer that does not keep the process alive once the window has closed. */
export function after(milliseconds: number, callback: () => void): NodeJS.Timeout {
  return setTimeout(guarded(callback), milliseconds).unref()
}
