import { plural } from '../../src/support/format.ts'
import type { App } from '../app.ts'
import { type Item, idsOf } from '../list/item.ts'
import { Gdk, GLib } from '../toolkit/gtk.ts'
import type { Shell } from '../toolkit/shell.ts'

export function copy(shell: Shell, text: string, what: string): Promise<void> {
  const bytes = GLib.Bytes.new(Buffer.from(text) as unknown as number[])
  shell.window.getClipboard().setContent(Gdk.ContentProvider.newForBytes('text/plain;charset=utf-8', bytes))
  return shell.notify({ text: `Copied ${what}.` })
}

export function copyIds(app: App, items: Item[]): Promise<void> {
  return copy(app.shell, idsOf(items).join('\n'), items.length === 1 ? 'the id' : plural(items.length, 'id'))
}
