// Release 0.2.0 itself, taken from the repository's history, to write the files that later releases must open.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll } from 'vitest'
import { REPO } from './home.ts'

const RELEASE = '08d30c5'

/** Gives a function that runs that release's `opencode-session` and returns its `--json` result. */
export function releasedCli() {
  const folder = mkdtempSync(join(tmpdir(), 'session-release-'))
  afterAll(() => rmSync(folder, { recursive: true }))
  const files = execFileSync('git', ['archive', RELEASE, 'bin', 'src', 'package.json'], {
    cwd: REPO,
    maxBuffer: 2 ** 26,
  })
  execFileSync('tar', ['-x', '-C', folder], { input: files })
  const program = join(folder, 'bin/opencode-session.mjs')
  return (...args) =>
    JSON.parse(execFileSync(process.execPath, [program, ...args, '--json'], { stdio: 'pipe' }).toString())
}
