// A search without the index, which hands over its groups as it goes.

import type { Session } from '../model/session.ts'
import { listSessions } from '../opencode/sessions/listing.ts'
import { groupsOf } from './groups.ts'
import { bestFirst } from './ranking.ts'
import { Scan } from './scan.ts'
import type { Coverage, Search } from './search.ts'

/** Hits are ranked and handed over after this many sessions, so that the newest show while the scan goes on. */
const SESSIONS_PER_WAVE = 1000

export async function scanInWaves(job: Search): Promise<Coverage> {
  const { store, finder, filter, ranking, task } = job
  const { sessions } = listSessions(store, { ...filter, subagents: true })
  const scan = new Scan(store, finder.request)
  let skipped: string[] = []
  try {
    for (const wave of waves(job, sessions)) {
      const report = (done: number): void => task.progress('Scanning', wave.start + done, sessions.length)
      const scanned = await scan.run(wave.sessions, report)
      const known = ranking.groups.size
      for (const hit of scanned.hits.sort(bestFirst)) ranking.add(hit)
      for (const group of groupsOf(store, ranking, known)) task.emit(group)
      skipped = skipped.concat(scanned.skipped)
      if (ranking.surplus) break
    }
  } finally {
    scan.stop()
  }
  return { unindexed: 0, skipped }
}

/** Last used first. A session is never parted from its sub-agents, so a group is whole when its wave ends. */
function* waves({ ranking }: Search, sessions: Session[]): Generator<{ start: number; sessions: Session[] }> {
  let wave = { start: 0, sessions: [] as Session[] }
  for (const tree of Map.groupBy(sessions, ({ id }) => ranking.rootOf(id)).values()) {
    for (const session of tree) wave.sessions.push(session)
    if (wave.sessions.length < SESSIONS_PER_WAVE) continue
    yield wave
    wave = { start: wave.start + wave.sessions.length, sessions: [] }
  }
  if (wave.sessions.length > 0) yield wave
}
