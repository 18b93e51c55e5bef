// Loaded into the CLI with --import. It marks each step that bears on what is on the disk with a byte on descriptor 3.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { DatabaseSync, StatementSync } from 'node:sqlite'
import { isMainThread } from 'node:worker_threads'

const { STRESS_FILL_AT, STRESS_FILLER } = process.env
let steps = 0

function step() {
  if (String(steps++) === STRESS_FILL_AT) spawnSync('cp', ['/dev/zero', STRESS_FILLER])
  fs.writeSync(3, '.')
}

function markAround(owner, name, counts = () => true) {
  const real = owner[name]
  owner[name] = function (...args) {
    if (!counts(this, ...args)) return real.apply(this, args)
    step()
    const result = real.apply(this, args)
    step()
    return result
  }
}

if (isMainThread) {
  markAround(DatabaseSync.prototype, 'exec', (_, sql) => /^(BEGIN( IMMEDIATE)?$|COMMIT)|checkpoint|optimize/.test(sql))
  markAround(StatementSync.prototype, 'run', ({ sourceSQL }) => sourceSQL.startsWith('VACUUM'))
  for (const name of ['renameSync', 'linkSync', 'fsyncSync']) markAround(fs, name)
}
