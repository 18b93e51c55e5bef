import { discard } from './discard.ts'
import { beforeNextFrame, Gtk, type Widget } from './gtk.ts'
import { icon, label, line, named, row, styled, wide } from './widgets.ts'

export interface MenuItem {
  label: string
  /** Shown dimly at the end of the line: a key or a count. */
  hint?: string
  /** Set on every item of a choice, true on the chosen one. */
  checked?: boolean
  run(): unknown
}

const TALLEST = 520
const WIDEST_LABEL = 48

function menuItem(item: MenuItem, close: () => void): Widget {
  const text = wide(line(item.label))
  text.setMaxWidthChars(WIDEST_LABEL)
  const content = row('roomy', text)
  if (item.hint) content.append(label(item.hint, 'dim small numeric'))
  if (item.checked !== undefined) {
    const check = icon('object-select')
    check.setOpacity(item.checked ? 1 : 0)
    content.prepend(check)
  }
  const button = styled(named('Button', item.label), 'flat')
  button.setChild(content)
  return button.on('clicked', () => {
    close()
    item.run()
  })
}

/** Opens a menu under a widget, with a line between its groups of items. */
export function popUpMenu(anchor: Widget, groups: MenuItem[][]): void {
  const items = new Gtk.Box({ orientation: Gtk.Orientation.VERTICAL, accessibleRole: Gtk.AccessibleRole.MENU })
  const scroller = new Gtk.ScrolledWindow({
    child: items,
    hscrollbarPolicy: Gtk.PolicyType.NEVER,
    propagateNaturalHeight: true,
    propagateNaturalWidth: true,
    maxContentHeight: TALLEST,
  })
  const popover = new Gtk.Popover({ child: scroller, hasArrow: false, halign: Gtk.Align.END })
  for (const group of groups.filter((group) => group.length > 0)) {
    if (items.getFirstChild()) items.append(new Gtk.Separator())
    for (const item of group) items.append(menuItem(item, () => popover.popdown()))
  }
  popover.on('closed', () => beforeNextFrame(() => discard(popover)))
  popover.setParent(anchor)
  popover.popup()
}
