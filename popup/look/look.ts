import { join } from 'node:path'
import { fs } from '../../src/support/builtins.ts'
import { configHome, stateHome } from '../../src/support/paths.ts'
import { clampTextSize, readSetting, readTextSize, saveTextSize } from '../preferences.ts'
import { Gdk, Gio, Gtk, guarded, userEnvironment } from '../toolkit/gtk.ts'
import { DARK, LIGHT, omarchyPalette, type Palette } from './palette.ts'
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

/** The colours and text size of every window. */
export class Look {
  textSize = readTextSize()
  palette: Palette = LIGHT
  onChange: () => void = () => {}
  readonly #provider = new Gtk.CssProvider()
  readonly #settings = Gtk.Settings.getDefault()
  readonly #desktop = desktopSettings()

  constructor() {
    // Only GTK's built-in icons are used: they are always there, and need no SVG library in memory.
    if (this.#settings) this.#settings.gtkIconThemeName = 'hicolor'
    this.#apply()
    const display = Gdk.Display.getDefault()
    if (display)
      Gtk.StyleContext.addProviderForDisplay(display, this.#provider, Gtk.STYLE_PROVIDER_PRIORITY_APPLICATION)
  }

  setTextSize(size: number): void {
    this.textSize = clampTextSize(size)
    this.#apply()
    saveTextSize(this.textSize)
  }

  followDesktop(): void {
    this.#desktop?.on('changed::color-scheme', () => this.#apply())
    // Polled, since a theme switch replaces the file's folder, and the system's file watches can run out.
    const apply = guarded(() => this.#apply())
    for (const file of omarchyThemes()) fs.watchFile(file, { interval: THEME_CHECK_INTERVAL }, apply)
  }

  #prefersDark(): boolean {
    const scheme = this.#desktop?.getString('color-scheme') ?? 'default'
    if (scheme !== 'default') return scheme === 'prefer-dark'
    const settings = this.#settings
    const theme = userEnvironment.GTK_THEME ?? settings?.gtkThemeName ?? ''
    return Boolean(settings?.gtkApplicationPreferDarkTheme) || /dark/i.test(theme)
  }

  #apply(): void {
    const themes = omarchyThemes().map((file) => omarchyPalette(readSetting(file)))
    this.palette = themes.find(Boolean) ?? (this.#prefersDark() ? DARK : LIGHT)
    const css = stylesheet(this.palette, this.textSize)
    // GTK 4.10 changed this call from taking bytes to taking a string and its length.
    const source = Gtk.getMinorVersion() >= 10 ? [css, -1] : [Buffer.from(css)]
    Reflect.apply(this.#provider.loadFromData, this.#provider, source)
    this.onChange()
  }
}
