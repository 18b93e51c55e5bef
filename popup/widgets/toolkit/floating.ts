import { Gdk, Gtk, nextFrame, type Window } from './gtk.ts'

const SCREEN_SHARE = 0.92

/** A window that draws its own header, at the size asked for or the largest that fits the screen. */
export function floatingWindow(title: string, width: number, height: number): Window {
  const monitor = Gdk.Display.getDefault()?.getMonitors().getItem(0)
  const screen = monitor instanceof Gdk.Monitor ? monitor.getGeometry() : undefined
  const window = new Gtk.Window({
    title,
    defaultWidth: Math.min(width, Math.floor((screen?.width ?? Infinity) * SCREEN_SHARE)),
    defaultHeight: Math.min(height, Math.floor((screen?.height ?? Infinity) * SCREEN_SHARE)),
  })
  window.setTitlebar(new Gtk.Box({ visible: false }))
  return window
}

/**
 * Hyprland and sway float and centre a window that has a fixed size at the moment when it appears, and do not
 * ask again. So the window appears fixed and is then set free, and needs no rule in the user's configuration.
 */
export async function showFloating(window: Window): Promise<void> {
  window.setResizable(false)
  window.present()
  await nextFrame(window)
  window.setResizable(true)
}

export async function raise(window: Window): Promise<void> {
  const onWayland = !window.getDisplay().getName().includes(':')
  if (!onWayland) return window.present()
  // A Wayland client may not take the focus, but a window that appears gets it, on the workspace in use.
  window.setVisible(false)
  await showFloating(window)
}
