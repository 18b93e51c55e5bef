// The colours of the window: the Omarchy theme's, or GNOME's light or dark ones.

export interface Palette {
  dark: boolean
  background: string
  foreground: string
  accent: string
  danger: string
  success: string
  warning: string
}

export const LIGHT: Palette = {
  dark: false,
  background: '#ffffff',
  foreground: '#26262b',
  accent: '#1a66cc',
  danger: '#c01c28',
  success: '#147a48',
  warning: '#946000',
}

export const DARK: Palette = {
  dark: true,
  background: '#1e1e21',
  foreground: '#f2f2f4',
  accent: '#7db4f5',
  danger: '#ff8a80',
  success: '#7fdca4',
  warning: '#f3c863',
}

/** Red, green and blue of a `#rrggbb` colour, from 0 to 255. */
function channels(colour: string): [number, number, number] {
  const value = Number.parseInt(colour.slice(1), 16)
  return [value >> 16, (value >> 8) & 255, value & 255]
}

export function mix(base: string, other: string, share: number): string {
  const target = channels(other)
  const mixed = channels(base).map((value, index) => Math.round(value + ((target[index] ?? 0) - value) * share))
  return `#${mixed.map((value) => value.toString(16).padStart(2, '0')).join('')}`
}

function isDark(colour: string): boolean {
  const [red, green, blue] = channels(colour)
  return 0.299 * red + 0.587 * green + 0.114 * blue < 128
}

/** Reads an Omarchy `colors.toml`. Version 3 names its colours by terminal number, version 4 by name. */
export function omarchyPalette(toml: string): Palette | undefined {
  const colours = new Map<string, string>()
  for (const [, key = '', colour = ''] of toml.matchAll(/^\s*(\w+)\s*=\s*["'](#[0-9a-f]{6})["']/gim)) {
    colours.set(key, colour)
  }
  const background = colours.get('background')
  if (!background) return undefined
  const usual = isDark(background) ? DARK : LIGHT
  return {
    dark: usual.dark,
    background,
    foreground: colours.get('foreground') ?? usual.foreground,
    accent: colours.get('accent') ?? usual.accent,
    danger: colours.get('red') ?? colours.get('color1') ?? usual.danger,
    success: colours.get('green') ?? colours.get('color2') ?? usual.success,
    warning: colours.get('yellow') ?? colours.get('color3') ?? usual.warning,
  }
}
