// The extras that set-up adds only when asked to, since they touch the user's own files.

import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { homeDir, withTilde } from '../support/paths.ts'
import { addHyprlandRule, hyprlandRule } from './hyprland.ts'
import { addLauncher, launcherFile } from './launcher.ts'
import { linkPrograms, linksFolder } from './links.ts'
import { programsOnPath } from './programs.mjs'
import { addTimer, timerFile } from './timer.ts'

/** Outside OpenCode's data folder, which people remove when it misbehaves. */
const defaultBackupFolder = (): string => join(homeDir(), 'opencode-backup')

export interface Offer {
  /** The option of `setup` that accepts it. */
  option: 'link' | 'launcher' | 'hyprland-rule' | 'backup-timer'
  /** Follows "Add" and "Added". */
  what: string
  /** The text that it would write into a file of the user's. */
  text?: string
  present: boolean
  add(): void
}

/** `backupFolder` is where the daily backup would go, and `store` what it would save. */
export function offers(backupFolder = defaultBackupFolder(), store?: string): Offer[] {
  const onPath = process.env.PATH?.split(delimiter).includes(linksFolder())
  const all: Offer[] = [
    {
      option: 'link',
      what: `links to both programs in ${withTilde(linksFolder())}${onPath ? '' : ' (which is not on your PATH)'}`,
      present: programsOnPath('opencode-session').length > 0,
      add: linkPrograms,
    },
    {
      option: 'launcher',
      what: `a launcher entry, ${withTilde(launcherFile())}`,
      present: existsSync(launcherFile()),
      add: addLauncher,
    },
  ]
  const rule = hyprlandRule()
  if (rule) {
    const what = `a rule that floats the window to ${withTilde(rule.file)}`
    all.push({
      option: 'hyprland-rule',
      what,
      text: rule.text,
      present: rule.present,
      add: () => addHyprlandRule(rule),
    })
  }
  if (programsOnPath('systemctl').length > 0) {
    all.push({
      option: 'backup-timer',
      what: `a systemd timer that backs your sessions up to ${withTilde(backupFolder)} every day`,
      present: existsSync(timerFile()),
      add: () => addTimer(backupFolder, store),
    })
  }
  return all
}
