// Short ways to make the plain widgets that every view is built from.

import { escapeMarkup } from '../../jobs/markup.ts'
import { type Box, type Button, Gdk, Gtk, type Label, Pango, type Widget } from './gtk.ts'

/** Adds the space-separated style classes. */
export function styled<W extends Widget>(widget: W, classes: string): W {
  for (const name of classes.split(' ')) if (name) widget.addCssClass(name)
  return widget
}

export function setStyle(widget: Widget, name: string, on: boolean): void {
  if (on) widget.addCssClass(name)
  else widget.removeCssClass(name)
}

function filled(box: Box, classes: string, children: Widget[]): Box {
  for (const child of children) box.append(child)
  return styled(box, classes)
}

export function row(classes: string, ...children: Widget[]): Box {
  return filled(new Gtk.Box(), classes, children)
}

export function column(classes: string, ...children: Widget[]): Box {
  return filled(new Gtk.Box({ orientation: Gtk.Orientation.VERTICAL }), classes, children)
}

/** Takes the spare width of the row that it is in. */
export function wide<W extends Widget>(widget: W): W {
  widget.setHexpand(true)
  return widget
}

export function centred<W extends Widget>(widget: W): W {
  widget.setHalign(Gtk.Align.CENTER)
  widget.setValign(Gtk.Align.CENTER)
  return widget
}

/** For a new widget. It is hidden meanwhile, or GTK would ask the display where the pointer is, and wait for the answer. */
export function withTooltip<W extends Widget>(widget: W, text: string): W {
  widget.setVisible(false)
  widget.setTooltipText(text)
  widget.setVisible(true)
  return widget
}

/** Text that always shows whole. */
export function label(text: string, classes = ''): Label {
  return styled(new Gtk.Label({ label: text, xalign: 0 }), classes)
}

/** One line, cut with an ellipsis where it does not fit. */
export function line(text: string, classes = '', ellipsize = Pango.EllipsizeMode.END): Label {
  return styled(new Gtk.Label({ label: text, xalign: 0, ellipsize }), classes)
}

export function paragraph(text: string, classes = ''): Label {
  const wrapped = new Gtk.Label({ label: text, xalign: 0, yalign: 0, wrap: true, wrapMode: Pango.WrapMode.WORD_CHAR })
  return styled(wrapped, classes)
}

/** Can be selected with the mouse, without becoming a stop for the Tab key. */
export function selectable(text: Label): Label {
  text.setSelectable(true)
  text.setCanFocus(false)
  return text
}

export function icon(name: string, classes = ''): InstanceType<typeof Gtk.Image> {
  return styled(new Gtk.Image({ iconName: `${name}-symbolic` }), classes)
}

type Nameable = 'Button' | 'CheckButton' | 'Entry' | 'Expander' | 'DrawingArea' | 'Picture'

/** A widget with an accessible name. GtkBuilder is the only safe way to give one: a GValue crashes node-gtk. */
export function named<Type extends Nameable>(type: Type, name: string): InstanceType<(typeof Gtk)[Type]> {
  const accessibility = `<accessibility><property name="label">${escapeMarkup(name)}</property></accessibility>`
  const xml = `<interface><object class="Gtk${type}" id="it">${accessibility}</object></interface>`
  return Gtk.Builder.newFromString(xml, -1).getObject('it') as InstanceType<(typeof Gtk)[Type]>
}

export function button(text: string, onClick: () => unknown, classes = ''): Button {
  return styled(new Gtk.Button({ label: text }), classes).on('clicked', onClick)
}

export function iconButton(iconName: string, name: string, onClick?: () => unknown): Button {
  const made = named('Button', name)
  made.setChild(icon(iconName))
  withTooltip(made, name)
  made.setValign(Gtk.Align.CENTER)
  if (onClick) made.on('clicked', onClick)
  return styled(made, 'flat')
}

/** Scrolls up and down. Content too wide for it is clipped, so it never forces the window off the screen. */
export function scrolled(child: Widget): InstanceType<typeof Gtk.ScrolledWindow> {
  const viewport = new Gtk.Viewport({ child, scrollToFocus: false })
  return new Gtk.ScrolledWindow({ child: viewport, vexpand: true, hscrollbarPolicy: Gtk.PolicyType.EXTERNAL })
}

function sidewaysWheel(): InstanceType<typeof Gtk.EventControllerScroll> {
  const wheel = new Gtk.EventControllerScroll({ flags: Gtk.EventControllerScrollFlags.BOTH_AXES })
  wheel.on('scroll', (across: number, down: number) => {
    const shifted = (wheel.getCurrentEventState() & Gdk.ModifierType.SHIFT_MASK) !== 0
    const steps = shifted ? down : Math.abs(across) > Math.abs(down) ? across : 0
    const position = (wheel.getWidget() as InstanceType<typeof Gtk.ScrolledWindow>).getHadjustment()
    const stride = wheel.getUnit() === Gdk.ScrollUnit.WHEEL ? position.getStepIncrement() : 1
    position.setValue(position.getValue() + steps * stride)
    return steps !== 0
  })
  return wheel
}

/** Scrolls sideways only, for code and tables. */
export function sideways(child: Widget): Widget {
  const scroller = new Gtk.ScrolledWindow({
    child: new Gtk.Viewport({ child }),
    vscrollbarPolicy: Gtk.PolicyType.NEVER,
  })
  // Its own scroll controllers take the wheel even when it turns up or down, which belongs to the page around it.
  const controllers = scroller.observeControllers()
  for (let index = 0; index < controllers.getNItems(); index++) {
    const controller = controllers.getItem(index)
    if (controller instanceof Gtk.EventControllerScroll) controller.setPropagationPhase(Gtk.PropagationPhase.NONE)
  }
  scroller.addController(sidewaysWheel())
  return scroller
}

/** A fold whose content is made when it is first opened. */
export function fold(
  name: string,
  title: Widget,
  content: () => Widget,
  open: boolean,
): InstanceType<typeof Gtk.Expander> {
  const expander = named('Expander', name.trim())
  expander.setLabelWidget(title)
  expander.on('notify::expanded', () => {
    if (expander.getExpanded() && !expander.getChild()) expander.setChild(content())
  })
  expander.setExpanded(open)
  return expander
}
