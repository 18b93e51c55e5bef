// kill -9 at many points: a random step of a job, and a random time into that step.
import assert from 'node:assert/strict'
import { JOBS } from '../jobs.ts'
import { rehearse, runProbed } from '../probed.ts'
import type { Scenario } from '../scenario.ts'

/** Half of each on either generation. */
const KILLS = {
  delete: 32,
  'delete-beside-host': 28,
  'delete-permanent': 24,
  undelete: 28,
  move: 20,
  recover: 20,
  import: 20,
  backup: 24,
  prune: 16,
  sync: 40,
  reclaim: 18,
  'repair-pages': 16,
  'repair-rows': 12,
  redact: 16,
  'redact-large': 12,
  snapshot: 12,
  index: 18,
}

/** Gives how many tries it took. One counts only if the process died between its first step and its last. */
async function killRepeatedly(name, generation, kills, random) {
  const job = await JOBS[name](generation)
  await using _host = job[Symbol.asyncDispose] ? (job as AsyncDisposable) : null
  await job.prepare()
  const lengths = await rehearse(job.args)
  await job.check()

  let tries = 0
  for (let landed = 0; landed < kills; tries++) {
    assert.ok(tries < 5 * kills, 'the kills keep coming too late')
    const step = random.between(0, lengths.length - 1)
    const killAt = { step, delay: random.next() * lengths[step] }
    await job.prepare()
    const { killed, code, stderr, times } = await runProbed(job.args, { killAt })
    assert.ok(killed || code === 0, stderr)
    if (killed && times.length <= lengths.length) landed++
    await job.check().catch((cause) => {
      throw new Error(`${generation}, killed at step ${times.length} of ${lengths.length}: ${cause.message}`, { cause })
    })
  }
  return tries
}

const scenario = (name, kills): Scenario => ({
  async run(random) {
    process.env.OPENCODE_SESSION_SNAPSHOT = 'never'
    let tries = 0
    for (const generation of ['v2', 'v1']) tries += await killRepeatedly(name, generation, kills / 2, random)
    return `${kills} kills inside the work, and ${tries - kills} more after it; nothing lost or half there`
  },
})

export default Object.fromEntries(Object.entries(KILLS).map(([name, kills]) => [`kill-${name}`, scenario(name, kills)]))
