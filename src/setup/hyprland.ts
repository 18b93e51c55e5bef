// The window rule, in the syntax of the user's own Hyprland configuration.
import { spawnSync } from 'node:child_process'
import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import { extname, join } from 'node:path'
import { configHome, isFolder } from '../support/paths.ts'

const CLASS = 'session-list-popup'
const PATTERN = `^(${CLASS})$`
const NAME = 'opencode-session-popup'

const RULES = {
  omarchy: `o.window({ class = "${PATTERN}" }, { name = "${NAME}", float = true, center = true })`,
  lua: `hl.window_rule({ name = "${NAME}", match = { class = "${PATTERN}" }, float = true, center = true })`,
  hyprlang: `windowrule = match:class ${PATTERN}, float on, center on`,
  hyprlangBefore53: `windowrulev2 = float, class:${PATTERN}\nwindowrulev2 = center, class:${PATTERN}`,
}

export interface HyprlandRule {
  file: string
  text: string
  /** Whether the configuration already has a rule for the window. */
  present: boolean
}

/** Undefined for a user without a Hyprland configuration. */
export function hyprlandRule(): HyprlandRule | undefined {
  const folder = join(configHome(), 'hypr')
  const file = ['hyprland.lua', 'hyprland.conf'].map((name) => join(folder, name)).find(existsSync)
  if (!file) return undefined

  // Rules usually live in further files that the main one pulls in.
  const lines = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => join(folder, name))
    .filter((path) => extname(path) === extname(file) && existsSync(path) && !isFolder(path))
    .flatMap((path) => readFileSync(path, 'utf8').split('\n'))
    .map((line) => line.trim())
    .filter((line) => !/^(#|--)/.test(line))
  const text = extname(file) === '.lua' ? luaRule(lines) : hyprlangRule(lines)
  const present = lines.some((line) => line.includes(CLASS) && /class/.test(line))
  return { file, text, present }
}

function luaRule(lines: string[]): string {
  return lines.some((line) => /\bo\.window\(/.test(line)) ? RULES.omarchy : RULES.lua
}

function hyprlangRule(lines: string[]): string {
  if (lines.some((line) => line.includes('match:'))) return RULES.hyprlang
  if (lines.some((line) => /^windowrule(v2)?\s*=/.test(line))) return RULES.hyprlangBefore53
  const { stdout } = spawnSync('Hyprland', ['--version'], { encoding: 'utf8', timeout: 2000 })
  const minor = Number(/[v ]0\.(\d+)\.\d/.exec(stdout ?? '')?.[1])
  return minor < 53 ? RULES.hyprlangBefore53 : RULES.hyprlang
}

/** Appends, so that a file which is a link into the user's dotfiles stays one. */
export function addHyprlandRule({ file, text, present }: HyprlandRule): void {
  if (present) return
  const comment = extname(file) === '.lua' ? '--' : '#'
  appendFileSync(file, `\n${comment} Float the OpenCode sessions window\n${text}\n`)
}
