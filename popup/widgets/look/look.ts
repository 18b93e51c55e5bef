import { join } from 'node:path'
import { fs } from '../../../src/support/builtins.ts'
import { configHome, stateHome } from '../../../src/support/paths.ts'
import { readSetting } from '../../state/preferences.ts'
import type { WindowState } from '../../state/state.ts'
import { Gdk, Gio, Gtk, guarded, userEnvironment } from '../toolkit/gtk.ts'
import { DARK, LIGHT, omarchyPalette } from './palette.ts'
import { stylesheet } from './stylesheet.ts'

const DESKTOP_SCHEMA = 'org.gnome.desktop.interface'
const THEME_CHECK_INTERVAL = 500

/** Where Omarchy 4 and Omarchy 3 keep the theme in use. */
const omarchyThemes = (): string[] =>
  [stateHome(), configHome()].map((base) => join(base, 'omarchy/current/theme/colors.toml'))

function desktopSettings(): InstanceType<typeof Gio.Settings> | undefined {
  const schema = Gio.SettingsSchemaSource.getDefault()?.lookup(DESKTOP_SCHEMA, true)
  return schema?.hasKey('color-scheme') ? new Gio.Settings({ schemaId: DESKTOP_SCHEMA }) : undefined
}

/**
 * Gives every window its colours and text size, and keeps them up with the state. The function that it gives
 * starts following the desktop too, which need not delay the first frame.
 */
export function applyLook(state: WindowState): () => void {
  const [settings, display] = [Gtk.Settings.getDefault(), Gdk.Display.getDefault()]
  if (!settings || !display) return () => {}
  const desktop = desktopSettings()
  const provider = new Gtk.CssProvider()
  const darkTheme =
    settings.gtkApplicationPreferDarkTheme || /dark/i.test(userEnvironment.GTK_THEME ?? settings.gtkThemeName ?? '')
  // Our colours are made for the theme that is built into GTK. Its icons are always there, and need no SVG library.
  if (!['Default', 'Adwaita'].includes(settings.gtkThemeName ?? '')) settings.gtkThemeName = 'Default'
  settings.gtkIconThemeName = 'hicolor'

  let loaded = ''
  const apply = (): void => {
    const scheme = desktop?.getString('color-scheme') ?? 'default'
    const prefersDark = scheme === 'default' ? darkTheme : scheme === 'prefer-dark'
    const themes = omarchyThemes().map((file) => omarchyPalette(readSetting(file)))
    const palette = themes.find(Boolean) ?? (prefersDark ? DARK : LIGHT)
    if (settings.gtkApplicationPreferDarkTheme !== palette.dark) settings.gtkApplicationPreferDarkTheme = palette.dark
    const css = stylesheet(palette, state.now.textSize)
    // Loading restyles every widget, and the watches below fire once at the start for a file that is not there.
    if (css === loaded) return
    loaded = css
    // GTK 4.10 changed this call from taking bytes to taking a string and its length.
    Reflect.apply(provider.loadFromData, provider, Gtk.getMinorVersion() >= 10 ? [css, -1] : [Buffer.from(css)])
  }
  state.watch(['textSize'], apply)
  Gtk.StyleContext.addProviderForDisplay(display, provider, Gtk.STYLE_PROVIDER_PRIORITY_APPLICATION)
  desktop?.on('changed::color-scheme', apply)
  return () => {
    // Polled, since a theme switch replaces the file's folder, and the system's file watches can run out.
    for (const file of omarchyThemes())
      fs.watchFile(file, { interval: THEME_CHECK_INTERVAL, persistent: false }, guarded(apply))
  }
}
