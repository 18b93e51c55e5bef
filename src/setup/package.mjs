// Where this package is installed, and the libraries that it has there.
import { accessSync, constants, existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { npmInstall } from './programs.mjs'

export const PACKAGE_ROOT = join(dirname(fileURLToPath(import.meta.url)), '../..')
export const CLI_PROGRAM = join(PACKAGE_ROOT, 'bin/opencode-session.mjs')
export const WINDOW_PROGRAM = join(PACKAGE_ROOT, 'bin/session-list-popup.mjs')

/**
 * The folder that an import of this library would reach, if any.
 * @param {string} name
 * @returns {string | undefined}
 */
export function libraryFolder(name, from = PACKAGE_ROOT) {
  const folder = join(from, 'node_modules', name)
  if (existsSync(join(folder, 'package.json'))) return folder
  return dirname(from) === from ? undefined : libraryFolder(name, dirname(from))
}

export function missingLibraries() {
  const { dependencies, optionalDependencies } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'))
  return Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !libraryFolder(name))
}

export function installLibraries() {
  // Leaving the development tools out would remove them from a checkout that has them.
  const hasTools = existsSync(join(PACKAGE_ROOT, 'node_modules/vitest'))
  npmInstall(PACKAGE_ROOT, hasTools ? '--include=dev' : '--omit=dev')
}

/** False after `sudo npm install -g`, for one. */
export function isPackageWritable() {
  try {
    accessSync(libraryFolder('node-gtk') ?? PACKAGE_ROOT, constants.W_OK)
    return true
  } catch {
    return false
  }
}
