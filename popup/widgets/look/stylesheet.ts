// Our colours over GTK's own theme, which draws the controls, and the look of what only this window has.
import { mix, type Palette } from './palette.ts'

/** Headers, footers and menus stop growing here, so that they fit a small screen at any text size. */
const LARGEST_CONTROL_SIZE = 13

export function stylesheet(palette: Palette, textSize: number): string {
  const { background, foreground, accent, danger, success, warning, dark } = palette
  const tint = (colour: string, share: number) => `alpha(${colour}, ${share})`
  const ink = (share: number) => tint(foreground, share)
  const panel = mix(background, foreground, dark ? 0.05 : 0.035)
  const raised = dark ? mix(background, foreground, 0.11) : background
  const dim = mix(background, foreground, 0.66)
  const border = `1px solid ${ink(0.12)}`
  const shadow = '0 0 0 1px rgba(0, 0, 0, 0.1), 0 2px 8px rgba(0, 0, 0, 0.22)'
  const tones = Object.entries({ accent, success, warning, danger })

  const theme = `
    window { background: ${background}; color: ${foreground}; font-size: ${textSize}pt; }
    window.solid-csd { padding: 0; border: none; box-shadow: none; }
    window.solid-csd popover > contents, window.solid-csd tooltip { border-radius: 0; box-shadow: none; }
    headerbar { background: ${panel}; color: inherit; border-bottom: ${border}; box-shadow: none; }
    listview, listview > row { background: none; color: inherit; padding: 0; }
    flowboxchild { padding: 0; }
    paned > separator { background-image: image(${ink(0.12)}); }
    selection { background: ${tint(accent, 0.3)}; color: inherit; }
    link { color: ${accent}; }
    button, entry { background: ${ink(0.08)}; color: inherit; border-color: transparent; box-shadow: none; text-shadow: none; }
    button.flat { background: none; }
    button:hover { background: ${ink(0.13)}; }
    button:active, button:checked, button.chosen { background: ${ink(0.16)}; }
    button.suggested-action { background: ${accent}; color: ${background}; }
    button.destructive-action { background: ${danger}; color: ${background}; }
    button.suggested-action:hover, button.destructive-action:hover { opacity: 0.88; }
    button:not(.flat):disabled { background: ${ink(0.05)}; }
    button, entry:focus-within, checkbutton { outline-color: ${tint(accent, 0.6)}; }
    check, radio { background: none; border-color: ${ink(0.35)}; box-shadow: none; }
    check:checked, radio:checked, progressbar progress { background: ${accent}; border-color: ${accent}; color: ${background}; }
    popover check:checked, popover radio:checked { background: none; border-color: transparent; color: ${accent}; }
    progressbar trough { background: ${ink(0.12)}; border-color: transparent; }
    popover { font-weight: normal; }
    popover > contents { background: ${raised}; color: ${foreground}; }
    modelbutton:hover, modelbutton:selected { background: ${ink(0.1)}; color: inherit; }`

  const text = `
    headerbar, .footer, .toolbar, .list-caption, .list-bar, .banner, popover, tooltip, .toast, .palette, window.dialog {
      font-size: ${Math.min(textSize, LARGEST_CONTROL_SIZE)}pt;
    }
    .question, .status-page { font-size: ${Math.min(textSize, 24)}pt; }
    .dim { color: ${dim}; }
    .small { font-size: 0.85em; }
    .strong, button.chosen { font-weight: bold; }
    .title { font-size: 1.25em; font-weight: 800; }
    .mono { font-family: monospace; font-size: 0.86em; }
    .numeric { font-feature-settings: "tnum"; }
    ${tones.map(([name, colour]) => `label.${name}, button.${name} { color: ${colour}; }`).join('\n')}
    .spaced { border-spacing: 0.45em; }
    .roomy { border-spacing: 0.8em; }
    .key { background: ${ink(0.08)}; border-radius: 5px; padding: 2px 7px; font-size: 0.85em; }`

  const frame = `
    headerbar button { padding: 4px 10px; }
    headerbar button.circular { background: ${ink(0.08)}; min-width: 26px; min-height: 26px; padding: 0; margin: 0 2px; }
    .switcher { border-spacing: 2px; }
    headerbar .switcher button { padding: 4px 6px; }
    .search { background: ${ink(0.08)}; border-radius: 6px; padding: 0 4px 0 10px; border-spacing: 7px; margin: 6px; }
    headerbar .search { margin: 6px 0; }
    .search:focus-within { outline: 2px solid ${tint(accent, 0.55)}; outline-offset: -2px; }
    .search > image { color: ${dim}; }
    .search entry { background: none; outline: none; padding: 0; margin: 0; }
    .search button { padding: 2px 4px; min-height: 22px; margin: 0; }
    .footer { background: ${panel}; border-top: ${border}; padding: 2px 6px; border-spacing: 2px; }
    .footer button, .list-caption button { font-size: 0.85em; min-height: 22px; padding: 1px 8px; }
    .toolbar { background: none; padding: 6px 8px; border-spacing: 6px; border-bottom: ${border}; }
    .toolbar .heading-text { margin-left: 10px; }
    .banner { background: ${tint(warning, 0.16)}; padding: 6px 16px; }
    .page { padding: 18px 22px; border-spacing: 14px; }
    .card { background: ${ink(0.045)}; border-radius: 10px; padding: 10px 14px; }
    .status-page { padding: 24px; border-spacing: 12px; }
    .status-page > image { -gtk-icon-size: 72px; color: ${ink(0.28)}; margin-bottom: 6px; }
    button.pill { border-radius: 99px; padding: 7px 26px; }`

  const overlays = `
    .scrim { background: rgba(0, 0, 0, ${dark ? 0.5 : 0.28}); }
    .question, .palette { background: ${raised}; border-radius: 14px; box-shadow: ${shadow}; }
    .question { padding: 22px; border-spacing: 20px; }
    .question .answers button { padding: 7px 16px; font-weight: bold; }
    .outline { background: ${ink(0.055)}; border-radius: 8px; padding: 10px 12px; }
    .plan-line { min-height: 24px; padding-right: 8px; }
    .plan-line:focus:focus-visible { outline: 2px solid ${tint(accent, 0.6)}; outline-offset: -2px; }
    .plan-line checkbutton { padding: 0; }
    button.choice { padding: 8px 12px; }
    .palette { padding: 10px; }
    .offer { padding: 4px 10px; min-height: 24px; border-radius: 7px; }
    .toasts { margin: 0 18px 42px; }
    .toast {
      background: #2b2b30; color: white; border-radius: 22px; min-height: 34px; padding: 5px 6px 5px 18px;
      border-spacing: 8px; box-shadow: 0 0 0 1px rgba(255, 255, 255, 0.14), 0 2px 8px rgba(0, 0, 0, 0.3);
    }
    .toast button { background: rgba(255, 255, 255, 0.14); border-radius: 99px; }
    .toast button.flat { background: none; }
    .toast button:hover { background: rgba(255, 255, 255, 0.24); }
    .toast .dim { color: #c8c8ce; }
    .toast image.danger { color: #ff938c; }
    .toast progressbar trough { background: rgba(255, 255, 255, 0.2); }`

  // Each size and weight in the first frame is a font to load, which takes a millisecond.
  const list = `
    .sessions { background: ${panel}; }
    .list-caption { padding: 3px 6px 3px 16px; border-spacing: 4px; border-bottom: ${border}; }
    .list-caption > label { font-size: 0.85em; }
    .list-bar { border-top: ${border}; }
    .caption { padding: 6px 8px 6px 16px; border-spacing: 6px; }
    .group { padding: 9px 16px 3px; font-size: 0.78em; font-weight: bold; color: ${dim}; }
    .session { margin: 0 6px 1px; border-radius: 8px; }
    .session:hover, box.offer:hover { background: ${ink(0.06)}; }
    .session.selected, box.offer.selected { background: ${tint(accent, 0.15)}; }
    .session.selected:hover { background: ${tint(accent, 0.2)}; }
    .summary { padding: 5px 10px; border-spacing: 1px; }
    .summary .name { font-weight: 600; font-size: 0.95em; }
    .summary button { min-height: 0; padding: 0 4px; border: none; font-size: 0.8em; }
    .details { font-size: 0.8em; }
    .details .mono { font-size: 0.92em; }
    .badge { border-radius: 99px; padding: 0 0.7em; font-size: 0.78em; font-weight: bold; color: ${dim}; background: ${ink(0.08)}; }
    ${tones.map(([name, colour]) => `.badge.${name} { background: ${tint(colour, 0.14)}; }`).join('\n')}
    .session .strip { font-size: ${Math.min(textSize, 20)}pt; }
    .strip { padding: 1px 8px 7px; border-spacing: 5px; }
    .strip flowboxchild > button { font-size: 0.85em; padding: 1px 6px; min-height: 24px; }`

  const reader = `
    .reader-heading { padding-bottom: 4px; border-spacing: 4px; }
    .tabs button, .trail button { font-size: 0.9em; min-height: 24px; padding: 1px 10px; }
    .find-bar { padding: 0 8px 0 2px; border-spacing: 0; }
    .find-bar .search { padding-right: 10px; }
    .find-bar entry { min-height: 28px; }
    .feed viewport { outline: none; }
    .feed > scrollbar { background: none; border: none; }
    .feed > scrollbar slider { background: ${ink(0.25)}; min-width: 5px; }
    .conversation { padding-bottom: 28px; }
    .line.first.is-heading { margin-top: 18px; }
    .line.first.is-link { margin-top: 4px; }
    .line.prompt { background: ${tint(accent, 0.1)}; padding: 0 14px; }
    .line.prompt.first { border-radius: 12px 12px 0 0; padding: 8px 8px 0 14px; }
    .line.prompt.is-end { border-radius: 0 0 12px 12px; min-height: 11px; }
    .line.prompt .prose { margin-top: 2px; }
    .line.prompt .speaker .strong { color: ${accent}; }
    .line.folded:not(.prompt) { margin-left: 1.3em; }
    .prose, .quote, .code.opens, .line > .table, .line > separator { margin-top: 0.55em; }
    .item { margin-top: 0.3em; }
    .item .prose:first-child, .quote > .prose:first-child, .line.folded .item { margin-top: 0; }
    .page.blocks { border-spacing: 0; }
    .line expander-widget { margin-top: 3px; }
    .message-buttons { opacity: 0; color: ${dim}; font-size: 0.8em; }
    .line.is-heading .message-buttons { opacity: 0.7; }
    .line.pointed .message-buttons, .line:focus-within .message-buttons { opacity: 1; }
    .message-buttons button, .code button { min-height: 20px; min-width: 16px; padding: 0 5px; }
    .message-buttons image, .code image { -gtk-icon-size: 14px; }
    .code { background: ${ink(0.055)}; padding: 0 6px 0 12px; }
    .code button { color: ${dim}; margin: -2px 0 -4px 4px; }
    .code.opens { border-top-left-radius: 8px; border-top-right-radius: 8px; padding-top: 8px; }
    .code.closes { border-bottom-left-radius: 8px; border-bottom-right-radius: 8px; padding-bottom: 8px; margin-bottom: 3px; }
    .code.added { background: ${tint(success, 0.16)}; }
    .code.removed { background: ${tint(danger, 0.14)}; }
    .code.hunk { background: ${ink(0.09)}; color: ${dim}; padding-top: 3px; padding-bottom: 3px; }
    .code.hunk.opens { padding-top: 6px; padding-bottom: 6px; }
    .code.terminal { background: ${dark ? mix(background, '#000000', 0.45) : '#23242a'}; color: #e6e6ea; }
    .code.terminal button { color: #b4b6c0; }
    button.link-row { padding: 4px 8px; font-weight: normal; }
    .link-row .number { min-width: 1.6em; }
    .quote { border-left: 3px solid ${ink(0.2)}; padding-left: 10px; color: ${dim}; }
    .picture { border-radius: 8px; }
    expander-widget > box > title { border-spacing: 0.3em; padding: 2px 0; }
    expander { color: ${dim}; }`

  const reports = `
    .table { border-spacing: 1.3em 0.35em; padding-bottom: 4px; }
    .section { margin-top: 6px; }
    .plot { border-bottom: ${border}; }
    .period { padding: 0 1px; border-radius: 3px 3px 0 0; }
    .period:hover { background: ${ink(0.08)}; }
    .bar { background: ${accent}; border-radius: 3px 3px 0 0; }
    .activity button.period { padding: 0 1px; min-width: 0; border: none; }
    .activity button.card { background: ${ink(0.045)}; padding: 8px 12px; }
    .activity button.card:hover { background: ${ink(0.1)}; }
    .activity .switcher button { padding: 1px 8px; min-height: 22px; }
    button.activity-line, .activity-heading { padding: 2px 6px; min-height: 24px; border: none; }
    .activity-line .within { padding-left: 14px; }
    .table trough, .table progress { min-height: 6px; }`

  return [theme, text, frame, overlays, list, reader, reports, `button:disabled { color: ${ink(0.4)}; }`].join('\n')
}
