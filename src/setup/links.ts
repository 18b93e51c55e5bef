// Puts the two programs on PATH, for installs that npm did not link.
import { lstatSync, mkdirSync, rmSync, symlinkSync } from 'node:fs'
import { basename, join } from 'node:path'
import { UserError } from '../support/errors.ts'
import { homeDir, withTilde } from '../support/paths.ts'
import { CLI_PROGRAM, WINDOW_PROGRAM } from './package.mjs'

export const linksFolder = (): string => join(homeDir(), '.local/bin')

export function linkPrograms(): void {
  const links = [CLI_PROGRAM, WINDOW_PROGRAM].map((program) => ({
    program,
    link: join(linksFolder(), basename(program, '.mjs')),
  }))
  const taken = links.find(({ link }) => lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() === false)
  if (taken) throw new UserError(`${withTilde(taken.link)} exists and is not a link; move it away and try again.`)

  mkdirSync(linksFolder(), { recursive: true })
  for (const { program, link } of links) {
    rmSync(link, { force: true })
    symlinkSync(program, link)
  }
}
