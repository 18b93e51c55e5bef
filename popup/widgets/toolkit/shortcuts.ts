import { Gtk, guarded, type Widget } from './gtk.ts'

/** A handler returns false to leave the key to the widget that has the focus. */
export type Shortcut = [accelerators: string, handler: () => boolean]

/** A shortcut that always takes its key. */
export function always(accelerators: string, run: () => unknown): Shortcut {
  const handler = (): boolean => {
    run()
    return true
  }
  return [accelerators, handler]
}

export function addShortcuts(widget: Widget, handlers: Shortcut[]): void {
  const controller = new Gtk.ShortcutController({ propagationPhase: Gtk.PropagationPhase.CAPTURE })
  for (const [accelerators, handler] of handlers) {
    const action = Gtk.CallbackAction.new(() => guarded(handler)() ?? true)
    controller.addShortcut(Gtk.Shortcut.new(Gtk.ShortcutTrigger.parseString(accelerators), action))
  }
  widget.addController(controller)
}
