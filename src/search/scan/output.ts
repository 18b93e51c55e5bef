// A search that includes all tool output, which no index holds.
import type { Finding } from '../query/request.ts'
import { DEFAULT_LIMIT } from '../query/request.ts'
import { type Ranked, type RankJob, rank } from '../rank/rank.ts'
import { withExcerpt } from './excerpt.ts'
import { inRounds, sessionsToScan } from './rounds.ts'

/** Exact matches are handed over round by round. Close ones wait for the last round, so that they displace none of those. */
export async function searchWithOutput(
  job: RankJob,
  handOver: (findings: Finding[]) => void,
): Promise<Pick<Ranked, 'more' | 'skipped'>> {
  const { store, request, task } = job
  const sessions = sessionsToScan(store, request)
  const rounds = inRounds(store, sessions)
  const progress = { task, done: 0, total: sessions.length }
  let room = request.session ? 1 : (request.limit ?? DEFAULT_LIMIT)
  let [waiting, skipped, more]: [Ranked['findings'], string[], boolean] = [[], [], false]
  const [corrected, foundAsTyped] = [new Set<string>(), new Set<string>()]

  for (const round of rounds) {
    const ranked = await withExcerpt(store, { request, sessions: round }, progress, (index) => rank(job, [{ index }]))
    progress.done += round.length
    skipped = skipped.concat(ranked.skipped)
    more ||= ranked.more
    for (const [word, wasCorrected] of ranked.corrected) (wasCorrected ? corrected : foundAsTyped).add(word)

    const isLast = round === rounds.at(-1)
    // A word that only one round lacks was no typo.
    const isLookAlike = ({ changed }: Finding): boolean =>
      changed.some(({ typed }) => corrected.has(typed) && foundAsTyped.has(typed))
    let ready = ranked.findings.filter(({ match }) => match === 'exact')
    waiting = waiting.concat(ranked.findings.filter(({ match }) => match === 'close'))
    if (rounds.length === 1) ready = ranked.findings
    else if (isLast)
      ready = ready.concat(waiting.filter((finding) => !isLookAlike(finding)).sort((a, b) => b.score - a.score))
    handOver(ready.slice(0, room))
    room -= ready.length
    if (room < 0 || (room === 0 && more)) return { more: true, skipped }
  }
  return { more, skipped }
}
