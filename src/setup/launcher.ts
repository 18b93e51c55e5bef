// The window's entry in the desktop's application launcher.
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { dataHome } from '../support/paths.ts'
import { rememberedNode } from './node.mjs'
import { NOTIFICATION_TITLE } from './notify.mjs'
import { WINDOW_PROGRAM } from './package.mjs'

/** The desktop's PATH may lack the Node that set-up found, and an upgrade may remove that one, so either will do. */
const START = [
  'PATH="$PATH:$1"',
  'command -v node >/dev/null && exec node "$2"',
  `notify-send "${NOTIFICATION_TITLE}" "Node was not found. Install it, then run: opencode-session setup"`,
].join('; ')

export function launcherFile(): string {
  return join(dataHome(), 'applications', 'session-list-popup.desktop')
}

/** A desktop entry quotes an argument as a shell would, then escapes the whole line once more. */
function execArgument(text: string): string {
  const quoted = `"${text.replace(/["`$\\]/g, '\\$&')}"`
  return quoted.replaceAll('\\', '\\\\').replaceAll('\n', '\\n').replaceAll('%', '%%')
}

export function addLauncher(): void {
  const entry = [
    '[Desktop Entry]',
    'Type=Application',
    'Name=OpenCode Sessions',
    'Comment=Find, restore and export OpenCode sessions',
    `Exec=sh -c ${[START, 'sh', dirname(rememberedNode()), WINDOW_PROGRAM].map(execArgument).join(' ')}`,
    'Icon=document-open-recent',
    'Categories=Development;',
    'StartupWMClass=session-list-popup',
  ]
  mkdirSync(dirname(launcherFile()), { recursive: true })
  writeFileSync(launcherFile(), `${entry.join('\n')}\n`)
}
