import { formatCount } from '../../../src/support/format.ts'
import { oneLine } from '../../../src/support/text.ts'
import type { Choice } from '../../state/choices.ts'
import { type Button, Gio, GLib, Gtk, type Widget } from './gtk.ts'
import { named, styled, withTooltip } from './widgets.ts'

export type MenuItem = { label: string; action: string; keys?: string } | Choice

const WIDEST_LABEL = 48
const text = (value: string) => GLib.Variant.newString(value)
/** In a menu, one underscore would mark the next letter as its key. */
const literal = (label: string): string => oneLine(label, WIDEST_LABEL).replaceAll('_', '__')

function menuSection(items: MenuItem[], name: string, actions: InstanceType<typeof Gio.SimpleActionGroup>) {
  const section = new Gio.Menu()
  const chosen = items.findIndex((item) => 'chosen' in item && item.chosen)
  const choose = Gio.SimpleAction.newStateful(name, GLib.VariantType.new('s'), text(String(chosen)))
  choose.on('activate', (target) => {
    const item = items[Number(target?.getString()[0])]
    if (item && 'choose' in item) item.choose()
  })
  actions.addAction(choose)
  for (const [index, item] of items.entries()) {
    const count = 'choose' in item && item.count !== undefined ? ` (${formatCount(item.count)})` : ''
    const made = Gio.MenuItem.new(
      literal(item.label) + count,
      'action' in item ? item.action : `choice.${name}::${index}`,
    )
    if ('action' in item && item.keys) made.setAttributeValue('accel', text(item.keys.split('|')[0] ?? ''))
    section.appendItem(made)
  }
  return section
}

/**
 * A button whose menu is made each time that it opens, so it is never out of date. GtkMenuButton's own button cannot be
 * given an accessible name in GTK 4.8.
 */
export function menuButton(name: string, face: Widget, sections: () => MenuItem[][]): Button {
  const button = styled(named('Button', name), 'flat')
  button.setChild(face)
  withTooltip(button, name)
  let popover: InstanceType<typeof Gtk.PopoverMenu> | undefined
  return button.on('clicked', () => {
    const menu = new Gio.Menu()
    const actions = new Gio.SimpleActionGroup()
    for (const [index, items] of sections().entries())
      menu.appendSection(null, menuSection(items, `of${index}`, actions))
    popover?.unparent()
    button.insertActionGroup('choice', actions)
    popover = new Gtk.PopoverMenu({ menuModel: menu, hasArrow: false, halign: Gtk.Align.END })
    popover.setParent(button)
    popover.popup()
  })
}
