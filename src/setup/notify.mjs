import { spawnSync } from 'node:child_process'

export const NOTIFICATION_TITLE = 'OpenCode Sessions'

/** Shows a desktop notification, where nobody is watching stderr: in a start from a launcher. @param {string} text */
export function notifyIfUnwatched(text) {
  if (process.stderr.isTTY) return
  // A notification's body is markup.
  const body = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;')
  spawnSync('notify-send', ['--', NOTIFICATION_TITLE, body], { stdio: 'ignore', timeout: 3000 })
}
