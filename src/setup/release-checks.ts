// Whether OpenCode and SQLite are new enough.
import { spawnSync } from 'node:child_process'
import { openCodeProblem } from '../opencode/releases.ts'
import { sqliteProblem, sqliteVersion } from '../sqlite/database.ts'
import { withTilde } from '../support/paths.ts'
import type { Check } from './checks.ts'
import { programsOnPath } from './programs.mjs'

const PATIENCE_MS = 20_000

function openCodeCheck(): Check {
  const name = 'OpenCode'
  const [program] = programsOnPath('opencode')
  if (!program) return { name, ok: true, detail: 'not checked, as there is no opencode on PATH' }
  const { stdout } = spawnSync(program, ['--version'], { encoding: 'utf8', timeout: PATIENCE_MS })
  const [version] = /\d+\.\d+\.\d+\S*/.exec(stdout ?? '') ?? []
  if (!version) return { name, ok: true, detail: `not checked, as ${withTilde(program)} tells no version` }
  const fix = openCodeProblem(version)
  return { name, ok: !fix, detail: `${version} at ${withTilde(program)}`, fix }
}

function sqliteCheck(): Check {
  const version = sqliteVersion()
  const fix = sqliteProblem(version)
  return { name: 'SQLite', ok: !fix, detail: version, fix }
}

export function releaseChecks(): Check[] {
  return [openCodeCheck(), sqliteCheck()]
}
