// The whole look of every window. GTK's own theme is not loaded, so each kind of widget in use is styled here.
import { TEXT_SIZES } from '../preferences.ts'
import { mix, type Palette } from './palette.ts'

/** Headers, footers and menus stop growing here, so that they fit a small screen at any text size. */
const LARGEST_CONTROL_SIZE = 13

/** For text that does not follow a new size at once. */
function sizeClasses(): string {
  const { smallest, largest } = TEXT_SIZES
  const sizes = Array.from({ length: largest - smallest + 1 }, (_, step) => smallest + step)
  return sizes.map((size) => `.text-size-${size} { font-size: ${size}pt; }`).join('\n')
}

export function stylesheet(palette: Palette, textSize: number): string {
  const { background, foreground, accent, danger, success, warning, dark } = palette
  const tint = (colour: string, share: number) => `alpha(${colour}, ${share})`
  const ink = (share: number) => tint(foreground, share)
  const panel = mix(background, foreground, dark ? 0.05 : 0.035)
  const raised = dark ? mix(background, foreground, 0.11) : background
  const dim = mix(background, foreground, 0.66)
  const border = `1px solid ${ink(0.12)}`
  const shadow = '0 0 0 1px rgba(0, 0, 0, 0.1), 0 2px 8px rgba(0, 0, 0, 0.22)'
  const badge = (colour: string) => `color: ${colour}; background: ${tint(colour, 0.14)};`
  const solid = (name: string, colour: string) => `
    button.${name} { background: ${colour}; color: ${background}; }
    button.${name}:hover { background: ${mix(colour, foreground, 0.15)}; }`

  return `
    window { background: ${background}; color: ${foreground}; font-size: ${textSize}pt; }
    window.csd { border-radius: 12px; box-shadow: 0 0 0 1px ${ink(0.16)}, 0 2px 8px rgba(0, 0, 0, 0.3); }
    window.solid-csd, window.tiled, window.maximized, window.fullscreen { border-radius: 0; box-shadow: none; }
    headerbar, .footer, .toolbar, .list-bar, .banner, popover, tooltip, .toast, window.dialog {
      font-size: ${Math.min(textSize, LARGEST_CONTROL_SIZE)}pt;
    }
    .question, .status-page { font-size: ${Math.min(textSize, 24)}pt; }
    ${sizeClasses()}
    selection { background: ${tint(accent, 0.3)}; }
    :disabled { color: ${ink(0.4)}; }
    image { -gtk-icon-size: 16px; }
    separator { background: ${ink(0.12)}; min-width: 1px; min-height: 1px; }
    link { color: ${accent}; text-decoration: underline; }

    .dim { color: ${dim}; }
    .small { font-size: 0.85em; }
    .strong { font-weight: bold; }
    .title { font-size: 1.25em; font-weight: 800; }
    .mono { font-family: monospace; font-size: 0.86em; }
    .numeric { font-feature-settings: "tnum"; }
    .danger { color: ${danger}; }
    .accent { color: ${accent}; }
    .spaced { border-spacing: 0.45em; }
    .roomy { border-spacing: 0.8em; }
    .page { padding: 18px 22px; border-spacing: 14px; }
    .card { background: ${ink(0.045)}; border-radius: 10px; padding: 10px 14px; }

    headerbar { background: ${panel}; border-bottom: ${border}; }
    headerbar > windowhandle > box { padding: 6px; }
    headerbar box.start, headerbar box.end { border-spacing: 6px; }
    .footer { background: ${panel}; border-top: ${border}; padding: 4px 6px; border-spacing: 2px; }
    .footer button { font-weight: normal; min-height: 22px; }
    .toolbar { padding: 6px 6px 6px 16px; border-spacing: 6px; border-bottom: ${border}; }
    .banner { background: ${tint(warning, 0.16)}; padding: 6px 16px; }

    button {
      background: ${ink(0.08)}; border-radius: 7px; padding: 4px 12px; min-height: 26px; font-weight: bold;
    }
    button.flat { background: none; }
    button:hover { background: ${ink(0.13)}; }
    button:active, button:checked { background: ${ink(0.18)}; }
    button.icon { padding: 4px 9px; }
    button.round { border-radius: 99px; padding: 0; min-width: 26px; margin: 0 4px; background: ${ink(0.08)}; }
    button.round:hover { background: ${ink(0.16)}; }
    button.pill { border-radius: 99px; padding: 7px 26px; }
    ${solid('suggested', accent)}
    ${solid('destructive', danger)}
    button.suggested:disabled, button.destructive:disabled { background: ${ink(0.08)}; color: ${ink(0.4)}; }
    button.danger:disabled { color: ${ink(0.4)}; }
    button:focus:focus-visible, checkbutton:focus:focus-visible, expander-widget:focus:focus-visible > box > title {
      outline: 2px solid ${tint(accent, 0.6)}; outline-offset: -2px;
    }
    button.suggested:focus:focus-visible, button.destructive:focus:focus-visible { outline-offset: 1px; }
    .switcher { border-spacing: 2px; }
    .switcher button.chosen { background: ${ink(0.12)}; }
    entry, .search {
      background: ${ink(0.08)}; border-radius: 7px; padding: 0 10px; min-height: 34px; border-spacing: 7px;
      caret-color: ${foreground};
    }
    entry:focus-within, .search:focus-within { outline: 2px solid ${tint(accent, 0.55)}; outline-offset: -2px; }
    entry placeholder, .search image { color: ${dim}; }
    .search { padding-right: 4px; }
    .search entry, .search entry:focus-within { background: none; outline: none; padding: 0; }
    .search button.icon { padding: 2px 4px; min-height: 22px; }
    checkbutton { border-spacing: 8px; border-radius: 6px; padding: 3px 0; }
    check, radio { min-width: 16px; min-height: 16px; border-radius: 5px; border: 2px solid ${ink(0.25)}; }
    radio { border-radius: 99px; -gtk-icon-size: 8px; }
    radio:checked { border: 6px solid ${accent}; min-width: 8px; min-height: 8px; }
    check:checked {
      background: ${accent}; border-color: ${accent}; color: ${background};
      -gtk-icon-source: -gtk-icontheme("object-select-symbolic");
    }
    expander { min-width: 1em; min-height: 1em; -gtk-icon-size: 1em; margin-right: 0.4em; color: ${dim}; }
    expander { -gtk-icon-source: -gtk-icontheme("pan-end-symbolic"); }
    expander:checked { -gtk-icon-source: -gtk-icontheme("pan-down-symbolic"); }
    expander-widget > box > title { border-radius: 6px; padding: 3px 2px; }
    expander-widget > box > title:hover { background: ${ink(0.05)}; }
    progressbar trough { background: ${ink(0.12)}; border-radius: 99px; min-height: 6px; }
    progressbar progress { background: ${accent}; border-radius: 99px; min-height: 6px; }
    scrollbar slider { background: ${ink(0.28)}; border-radius: 99px; min-width: 4px; min-height: 4px; }
    scrollbar trough { padding: 3px; }
    scrollbar.vertical slider { min-height: 40px; }
    scrollbar.horizontal slider { min-width: 40px; }
    scrollbar.hovering slider, scrollbar.dragging slider { background: ${ink(0.5)}; }
    scrollbar.vertical.hovering slider, scrollbar.vertical.dragging slider { min-width: 8px; }
    scrollbar.horizontal.hovering slider, scrollbar.horizontal.dragging slider { min-height: 8px; }

    popover { font-weight: normal; font-family: initial; color: ${foreground}; }
    popover > contents { background: ${raised}; border: ${border}; border-radius: 10px; padding: 6px; }
    window.solid-csd popover > contents, window.solid-csd tooltip { border-radius: 0; }
    popover button, popover modelbutton { font-weight: normal; padding: 3px 10px; min-height: 26px; }
    popover modelbutton:hover { background: ${ink(0.1)}; border-radius: 7px; }
    popover separator { margin: 5px 0; }
    tooltip { background: #1b1b1f; color: white; border-radius: 8px; padding: 6px 10px; }
    .scrim { background: rgba(0, 0, 0, ${dark ? 0.5 : 0.28}); }
    .question { background: ${raised}; border-radius: 14px; padding: 22px; border-spacing: 20px; box-shadow: ${shadow}; }
    .question .answers button { padding: 7px 16px; }
    .toasts { margin: 0 18px 48px; }
    .toast {
      background: #2b2b30; color: white; border-radius: 22px; min-height: 34px; padding: 5px 6px 5px 18px;
      border-spacing: 8px; box-shadow: 0 0 0 1px rgba(255, 255, 255, 0.14), 0 2px 8px rgba(0, 0, 0, 0.3);
    }
    .toast button { background: rgba(255, 255, 255, 0.14); border-radius: 99px; }
    .toast button.flat { background: none; }
    .toast button:hover { background: rgba(255, 255, 255, 0.24); }
    .toast .dim { color: #c8c8ce; }
    .toast image.danger { color: #ff938c; }
    .toast progressbar trough { background: rgba(255, 255, 255, 0.2); }
    .status-page { padding: 24px; border-spacing: 12px; }
    .status-page > image { -gtk-icon-size: 72px; color: ${ink(0.28)}; margin-bottom: 6px; }
    .key { background: ${ink(0.08)}; border-radius: 5px; padding: 2px 7px; font-size: 0.85em; }

    filechooser { border-bottom: ${border}; }
    filechooser placessidebar { background: ${panel}; padding: 6px; }
    filechooser placessidebar row { border-radius: 7px; padding: 7px 10px; }
    filechooser placessidebar image, filechooser pathbar image { margin-right: 6px; }
    filechooser pathbar button, filechooser header button { background: none; }
    filechooser pathbar button:checked { background: ${ink(0.12)}; }
    filechooser header button { color: ${dim}; font-size: 0.85em; padding: 2px 8px; }
    filechooser treeview, filechooser columnview cell { padding: 4px; }
    filechooser row:selected, filechooser treeview:selected { background: ${tint(accent, 0.2)}; }
    .dialog-action-area { border-spacing: 8px; padding: 6px; }

    .sessions { background: ${panel}; }
    .heading { padding: 10px 10px 2px 16px; font-size: 0.85em; font-weight: bold; color: ${dim}; }
    .heading label { line-height: 1.6em; }
    .list-bar { border-top: ${border}; }
    .caption { padding: 6px 8px 6px 16px; border-spacing: 6px; }
    .session { margin: 1px 6px; border-radius: 9px; }
    .session:hover { background: ${ink(0.06)}; }
    .session.selected { background: ${tint(accent, 0.14)}; }
    .session.selected:hover { background: ${tint(accent, 0.19)}; }
    .summary { padding: 7px 10px; border-spacing: 1px; }
    .summary label { line-height: 1.4em; }
    .summary .mono { font-size: 0.76em; }
    .heading button, .summary button { font-weight: normal; min-height: 0; padding: 0 6px; color: ${accent}; }
    .summary button { margin-right: -6px; font-size: 0.76em; }
    .badge { border-radius: 99px; padding: 0 0.7em; font-size: 0.78em; font-weight: bold; ${badge(dim)} }
    .badge.current { ${badge(accent)} }
    .badge.running { ${badge(success)} }
    .badge.warning { ${badge(warning)} }
    .session .strip { font-size: ${Math.min(textSize, 20)}pt; }
    .strip { padding: 1px 8px 8px; border-spacing: 5px; }
    .strip button { font-size: 0.85em; padding: 2px; min-height: 26px; }

    .conversation { padding: 0 20px 24px; }
    .conversation > button { margin-top: 12px; }
    .message { margin-top: 16px; }
    .message.continued { margin-top: 4px; }
    .message, .blocks { border-spacing: 7px; }
    .message.prompt { background: ${tint(accent, 0.1)}; border-radius: 12px; padding: 10px 14px; }
    .message.hit { box-shadow: inset 0 0 0 2px ${tint(warning, 0.45)}; border-radius: 12px; padding: 10px 14px; }
    .code { background: ${ink(0.055)}; border-radius: 8px; }
    .code label { padding: 9px 12px; }
    .outline { padding: 10px 12px; }
    .outline label { padding: 0; }
    button.choice { font-weight: normal; padding: 8px 12px; }
    .quote { border-left: 3px solid ${ink(0.2)}; padding-left: 10px; color: ${dim}; }
    .table { border-spacing: 1.3em 0.35em; padding-bottom: 4px; }
    .section { margin-top: 6px; }
    .plot { border-bottom: ${border}; }
    .period { padding: 0 1px; border-radius: 3px 3px 0 0; }
    .period:hover { background: ${ink(0.08)}; }
    .bar { background: ${accent}; border-radius: 3px 3px 0 0; }
    .picture { border-radius: 8px; }
  `
}
