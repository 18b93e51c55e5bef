import { dirname } from 'node:path'
import { UsageError } from '../../../src/support/errors.ts'
import { plural } from '../../../src/support/format.ts'
import { absolutePath, homeDir, isFolder, withTilde } from '../../../src/support/paths.ts'
import { type Box, Gio, Gtk, type Window } from './gtk.ts'
import { button, named, row, wide } from './widgets.ts'

/** GTK keeps no reference to an open chooser, so the garbage collector would close it. */
const open = new Set<object>()

/** Asks for a folder or for files, with the desktop's own dialog where GTK uses that. */
async function choose(parent: Window, kind: 'folder' | 'files', start: string): Promise<string[]> {
  const { OPEN, SELECT_FOLDER } = Gtk.FileChooserAction
  const [title, action] = kind === 'files' ? ['Choose files', OPEN] : ['Choose a folder', SELECT_FOLDER]
  const chooser = Gtk.FileChooserNative.new(title, parent, action, 'Choose', 'Cancel')
  chooser.setModal(true)
  chooser.setSelectMultiple(kind === 'files')
  chooser.setCurrentFolder(Gio.File.newForPath(start))
  const response = new Promise<number>((resolve) => chooser.on('response', resolve))
  open.add(chooser)
  chooser.show()
  const accepted = (await response) === Gtk.ResponseType.ACCEPT
  const files = chooser.getFiles()
  const paths = Array.from({ length: accepted ? files.getNItems() : 0 }, (_, index) =>
    (files.getItem(index) as unknown as ReturnType<typeof Gio.File.newForPath>).getPath(),
  )
  chooser.destroy()
  open.delete(chooser)
  return paths.filter((path) => path !== null)
}

function nearestFolder(path: string): string {
  return isFolder(path) || dirname(path) === path ? path : nearestFolder(dirname(path))
}

interface PathOptions {
  name: string
  placeholder: string
  path?: string
  /** Where browsing starts while the field is empty. */
  start?: string
  /** Files can be chosen too, several at once. */
  files?: true
}

/** A path to type, which may start with `~` and is otherwise relative to the home folder, or to browse for. */
export class PathField {
  readonly widget: Box
  readonly entry: InstanceType<typeof Gtk.Entry>
  /** What was picked in a chooser, and the text that stands for it. */
  #picked = { text: '', paths: [] as string[] }

  constructor(parent: Window, { name, placeholder, path, start = homeDir(), files }: PathOptions) {
    this.entry = named('Entry', name)
    this.entry.setPlaceholderText(placeholder)
    this.entry.setText(path ? withTilde(path) : '')
    const browse = (label: string, kind: 'folder' | 'files') =>
      button(label, async () => {
        this.#pick(await choose(parent, kind, nearestFolder(this.paths[0] ?? start)))
        this.entry.grabFocus()
      })
    const buttons = files ? [browse('Files…', 'files'), browse('Folder…', 'folder')] : [browse('Browse…', 'folder')]
    this.widget = row('spaced', wide(this.entry), ...buttons)
  }

  get paths(): string[] {
    const typed = this.entry.getText()
    if (typed === this.#picked.text) return this.#picked.paths
    return typed.trim() ? [absolutePath(typed.trim(), homeDir())] : []
  }

  /** The path, or else a failure that says `hint`. */
  require(hint: string): string {
    const [path] = this.paths
    if (path === undefined) throw new UsageError(hint)
    return path
  }

  #pick(paths: string[]): void {
    const [first, ...others] = paths
    if (first === undefined) return
    const text = withTilde(first) + (others.length > 0 ? ` and ${plural(others.length, 'other file')}` : '')
    this.#picked = { text, paths }
    // Emptied first, since other files can come to the same text.
    this.entry.setText('')
    this.entry.setText(text)
  }
}
