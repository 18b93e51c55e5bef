// The largest rows seen in real stores, through every command that must cope with them.
import assert from 'node:assert/strict'
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { timeProcess } from '../../bench/measure.ts'
import { CLI } from '../../support/cli.ts'
import { home } from '../../support/home.ts'
import { copyFixture, idOf, sessionTable, sql } from '../../support/stores.ts'
import { forEachGeneration } from '../scenario.ts'

const MESSAGE_BYTES = 330e6
const REVERT_BYTES = 423e6
const CAP_MB = 1000

const GIANT_MESSAGE = {
  v2: { table: 'session_message', isPrompt: `type = 'user'`, field: '$.text' },
  v1: { table: 'message', isPrompt: `data ->> 'role' = 'user'`, field: '$.summary.diffs[0].after' },
}

const filler = (bytes) => `printf('%.*c', ${bytes}, 'x')`

function inflate(store, generation, id) {
  const { table, isPrompt, field } = GIANT_MESSAGE[generation]
  const [row] = sql(store, `SELECT id FROM ${table} WHERE session_id = ? AND ${isPrompt}`, id)
  sql(store, `UPDATE ${table} SET data = json_set(data, '${field}', ${filler(MESSAGE_BYTES)}) WHERE id = ?`, row.id)
  const revert = `'{"messageID":"msg_gone","diff":"' || ${filler(REVERT_BYTES)} || '"}'`
  sql(store, `UPDATE ${sessionTable(store)} SET revert = ${revert} WHERE id = ?`, id)
  return () => [
    ...sql(store, `SELECT octet_length(data) AS bytes FROM ${table} WHERE id = ?`, row.id),
    ...sql(store, `SELECT octet_length(revert) AS bytes FROM ${sessionTable(store)} WHERE id = ?`, id),
  ]
}

export default forEachGeneration('giant-rows', async (generation) => {
  const store = copyFixture(generation)
  const id = idOf(store, 'Plain chat')
  const sizes = inflate(store, generation, id)
  const before = sizes()
  const peaks: [string, number][] = []

  function measured(name, ...args) {
    const stdout = join(home(), 'stdout')
    const { peakMb } = timeProcess([process.execPath, CLI, name, ...args], { runs: 1, warmUps: 0, stdout })
    peaks.push([name, Math.round(peakMb!)])
    return readFileSync(stdout, 'utf8')
  }

  assert.match(measured('list', '--sort', 'size'), /Plain chat/)
  const { causes } = JSON.parse(measured('disk', '--json'))
  const diffBytes = REVERT_BYTES + (generation === 'v1' ? MESSAGE_BYTES : 0)
  assert.ok(Math.abs(causes.find(({ cause }) => cause === 'diffs').bytes / diffBytes - 1) < 0.01)
  assert.match(measured('stats', id), /skipped|unreadable/i)
  assert.match(measured('stats'), /Plain chat/)
  assert.match(measured('transcript', id, '--out', '-'), /skipped: it is 330 MB/)
  for (const flags of [[], ['--tool-output']]) {
    const { groups, skipped } = JSON.parse(measured('search', '-s', 'Helo', '--json', ...flags))
    assert.ok(groups.length > 0)
    assert.equal(skipped.length, 1)
  }
  const out = join(home(), 'out')
  measured('export', id, '--out', out)
  assert.ok(statSync(join(out, readdirSync(out)[0])).size > MESSAGE_BYTES)
  assert.match(measured('archive', id), /^Archived/)
  measured('delete', id, '--yes')
  assert.deepEqual(sizes(), [])
  measured('undelete', id)
  assert.deepEqual(sizes(), before)

  const figures = `peak MB: ${peaks.map((peak) => peak.join(' ')).join(', ')}`
  assert.ok(
    peaks.every(([, peak]) => peak < CAP_MB),
    `over ${CAP_MB} MB; ${figures}`,
  )
  return figures
})
