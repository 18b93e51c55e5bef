// The largest rows seen in real stores, through every command that must cope with them.

import assert from 'node:assert/strict'
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { CLI } from '../../support/cli.ts'
import { hostDelete } from '../../support/history.ts'
import { home } from '../../support/home.ts'
import { copyFixture, idOf, sessionTable, sql } from '../../support/stores.ts'
import { runCapped } from '../memory-cap.ts'
import { forEachGeneration } from '../scenario.ts'

const MESSAGE_BYTES = 330e6
const REVERT_BYTES = 423e6
const CAP_BYTES = 1e9
/** A row passes through JSON on its way into a backup and out of it. */
const BACKUP_CAP_BYTES = 4e9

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

  async function capped(name, ...args) {
    const { stdout, peakBytes } = await runCapped([CLI, name, ...args], CAP_BYTES)
    peaks.push([name, Math.round(peakBytes / 1e6)])
    return stdout
  }

  await assert.rejects(runCapped(['-e', `Buffer.alloc(${CAP_BYTES}, 1)`], CAP_BYTES), /passed the cap/)
  assert.match(await capped('list', '--sort', 'size'), /Plain chat/)
  const { causes } = JSON.parse(await capped('disk', '--json'))
  const diffBytes = REVERT_BYTES + (generation === 'v1' ? MESSAGE_BYTES : 0)
  assert.ok(Math.abs(causes.find(({ cause }) => cause === 'diffs').bytes / diffBytes - 1) < 0.01)
  assert.match(await capped('stats', id), /skipped|unreadable/i)
  assert.match(await capped('stats'), /Plain chat/)
  assert.match(await capped('transcript', id, '--out', '-'), /skipped: it is 330 MB/)
  for (const flags of [[], ['--tool-output']]) {
    const { groups, skipped } = JSON.parse(await capped('search', '-s', 'Helo', '--json', ...flags))
    assert.ok(groups.length > 0)
    assert.equal(skipped.length, 1)
  }
  const out = join(home(), 'out')
  await capped('export', id, '--out', out)
  assert.ok(statSync(join(out, readdirSync(out)[0])).size > MESSAGE_BYTES)
  assert.match(await capped('archive', id), /^Archived/)
  await capped('delete', id, '--yes')
  assert.deepEqual(sizes(), [])
  await capped('undelete', id)
  assert.deepEqual(sizes(), before)

  const folder = join(home(), 'backup')
  const roomy = async (name, ...args) =>
    peaks.push([name, Math.round((await runCapped([CLI, name, ...args], BACKUP_CAP_BYTES)).peakBytes / 1e6)])
  await roomy('backup', '--to', folder)
  hostDelete(store, id)
  await roomy('recover', id, '--from', folder)
  assert.deepEqual(sizes(), before)

  return `peak MB: ${peaks.map((peak) => peak.join(' ')).join(', ')}`
})
