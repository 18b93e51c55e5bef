import { Gtk, type Widget } from './gtk.ts'

const SINGLE_HOLDERS = ['ScrolledWindow', 'Viewport', 'Expander', 'Popover'] as const
type SingleHolder = InstanceType<(typeof Gtk)[(typeof SINGLE_HOLDERS)[number]]>

function holdsOneChild(widget: Widget): widget is SingleHolder {
  return SINGLE_HOLDERS.some((type) => widget instanceof Gtk[type])
}

/** Takes out, and returns, what we put into a widget. */
function emptied(widget: Widget): (Widget | null)[] {
  const content: (Widget | null)[] = []
  if (widget instanceof Gtk.Box || widget instanceof Gtk.Grid) {
    for (let child = widget.getFirstChild(); child; child = widget.getFirstChild()) {
      widget.remove(child)
      content.push(child)
    }
  } else if (holdsOneChild(widget)) {
    content.push(widget.getChild())
    widget.setChild(null)
  }
  if (widget instanceof Gtk.Expander) {
    content.push(widget.getLabelWidget())
    widget.setLabelWidget(null)
  }
  if (widget instanceof Gtk.ListView) {
    widget.setModel(null)
    widget.setFactory(null)
  }
  if (widget instanceof Gtk.ScrolledWindow) widget.setVadjustment(null)
  // Its layout is most of a label's memory, and V8, which cannot see that, is in no hurry to collect it.
  if (widget instanceof Gtk.Label) widget.setLabel('')
  return content
}

/**
 * Removes a widget from its box for good. node-gtk keeps a widget alive while it has a parent, so a tree that is only
 * removed is freed one level per garbage collection, and never if a handler in it refers to the top.
 */
export function discard(widget: Widget | null): void {
  if (!widget) return
  if (widget.getParent()) widget.unparent()
  for (const child of emptied(widget)) discard(child)
}
