// Another program fills the disk in the middle of a job, after the job has checked that there is room.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { home } from '../../support/home.ts'
import { JOBS } from '../jobs.ts'
import { rehearse, runProbed } from '../probed.ts'
import type { Scenario } from '../scenario.ts'

const POINTS_PER_JOB = 5

function moveOntoSmallDisk() {
  const disk = join(home(), 'disk')
  mkdirSync(disk)
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=100m', 'none', disk])
  Object.assign(process.env, { XDG_DATA_HOME: join(disk, 'data'), XDG_CACHE_HOME: join(disk, 'cache') })
  return disk
}

const scenario: Scenario = {
  ownMounts: true,
  async run(random) {
    process.env.OPENCODE_SESSION_SNAPSHOT = 'never'
    const filler = join(moveOntoSmallDisk(), 'filler')
    const names = Object.keys(JOBS).filter((name) => !['delete-beside-host', 'redact-large'].includes(name))
    let stopped = 0
    for (const name of names) {
      const job = await JOBS[name](random.pick(['v2', 'v1']))
      await job.prepare()
      const { length: steps } = await rehearse(job.args)
      for (let point = 0; point < POINTS_PER_JOB; point++) {
        const step = Math.floor(((point + random.next()) * steps) / POINTS_PER_JOB)
        await job.prepare()
        const { code, stderr } = await runProbed(job.args, { env: { STRESS_FILL_AT: step, STRESS_FILLER: filler } })
        rmSync(filler, { force: true })
        const where = `${name}, full from step ${step} of ${steps}`
        assert.ok(code === 0 || (code === 1 && /disk is (too )?full|free space/.test(stderr)), `${where}: ${stderr}`)
        if (code === 1) stopped++
        await job.check().catch((cause) => {
          throw new Error(`${where}: ${cause.message}`, { cause })
        })
      }
    }
    assert.ok(stopped > 0, 'the disk never ran out')
    return `filled at ${names.length * POINTS_PER_JOB} points in ${names.length} jobs; ${stopped} runs stopped and said why; nothing lost or half there`
  },
}

export default { 'full-disk': scenario }
