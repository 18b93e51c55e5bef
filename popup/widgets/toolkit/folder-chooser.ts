import { Gio, Gtk, type Window } from './gtk.ts'

/** GTK keeps no reference to an open chooser, so the garbage collector would close it. */
const open = new Set<object>()

/** Asks for a folder, with the desktop's own dialog where GTK uses that. Undefined if none was chosen. */
export async function chooseFolder(parent: Window, start: string): Promise<string | undefined> {
  const { SELECT_FOLDER } = Gtk.FileChooserAction
  const chooser = Gtk.FileChooserNative.new('Choose a folder', parent, SELECT_FOLDER, 'Choose', 'Cancel')
  chooser.setModal(true)
  chooser.setCurrentFolder(Gio.File.newForPath(start))
  const response = new Promise<number>((resolve) => chooser.on('response', resolve))
  open.add(chooser)
  chooser.show()
  const chosen = (await response) === Gtk.ResponseType.ACCEPT ? chooser.getFile()?.getPath() : undefined
  chooser.destroy()
  open.delete(chooser)
  return chosen ?? undefined
}
