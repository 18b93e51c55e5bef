// `npm run install:popup`: links the checkout's two programs into ~/.local/bin.
import { lstatSync, mkdirSync, rmSync, symlinkSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import manifest from '../package.json' with { type: 'json' }
import { homeDir, withTilde } from '../src/support/paths.ts'

const folder = join(homeDir(), '.local/bin')
mkdirSync(folder, { recursive: true })

for (const [name, file] of Object.entries(manifest.bin)) {
  const link = join(folder, name)
  if (lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() === false) {
    console.error(`${withTilde(link)} exists and is not a link; move it away and run this again.`)
    process.exitCode = 1
    continue
  }
  rmSync(link, { force: true })
  symlinkSync(join(import.meta.dirname, '..', file), link)
  console.log(`Linked ${withTilde(link)}`)
}

if (!process.env.PATH?.split(delimiter).includes(folder)) console.log(`Add ${withTilde(folder)} to your PATH.`)
