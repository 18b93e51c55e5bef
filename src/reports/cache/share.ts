// A bundle of sessions' share of the totals, and the form in which it is cached and passed between threads.

import type { Spend, SpendEntry } from '../../model/spend.ts'
import type { Placed } from '../../opencode/projects/projects.ts'
import { UserError } from '../../support/errors.ts'
import { fields, list, number, parseJson, text } from '../../support/narrow.ts'
import { add, type Counts, MEASURES } from '../counts.ts'

/** Cached costs are whole numbers of this part of a dollar, so that taking one out of a total leaves no remainder. */
const COST_UNITS = 1e12

export const inDollars = (units: number): number => units / COST_UNITS

/** Its cost is in whole units. */
export type PlacedSpend = SpendEntry & Placed
export type PlacedProblem = Placed & { problem: string }

export function placedSpend(entry: SpendEntry, { projectId, directory }: Placed): PlacedSpend {
  const { time, model, agent, compaction, steps, cost, tokens } = entry
  const units = number(Math.round(cost * COST_UNITS))
  return { projectId, directory, time, model, agent, compaction, steps, cost: units, tokens }
}

interface Share {
  /** When its first session was made, and its last message. */
  first: number
  last: number
  counts: Counts
  spend: PlacedSpend[]
  problems: PlacedProblem[]
}

export interface StoredShare extends Pick<Share, 'first' | 'last'> {
  counts: string
  spend: string
  problems: string | null
}

export function encodeShare({ first, last, counts, spend, problems }: Share): StoredShare {
  const entries = spend.map((entry) => {
    const { projectId, directory, time, model, agent, compaction } = entry
    return [projectId, directory, time, model, agent, compaction, spendFigures(entry)]
  })
  return {
    first,
    last,
    counts: JSON.stringify(MEASURES.map((measure) => [...counts[measure]])),
    spend: JSON.stringify(entries),
    problems: problems.length > 0 ? JSON.stringify(problems) : null,
  }
}

export function spendFigures({ steps, cost, tokens }: Spend): number[] {
  return [steps, cost, tokens.input, tokens.output, tokens.reasoning, tokens.cacheRead, tokens.cacheWrite]
}

export function parseFigures(figures: unknown): Spend {
  const [steps = 0, cost = 0, input = 0, output = 0, reasoning = 0, cacheRead = 0, cacheWrite = 0] =
    list(figures).map(number)
  return { steps, cost, tokens: { input, output, reasoning, cacheRead, cacheWrite } }
}

function decodeList(json: unknown): unknown[] {
  const value = parseJson(json)
  if (!Array.isArray(value)) throw new UserError('The report cache is damaged.')
  return value
}

export function decodeSpend(json: unknown): PlacedSpend[] {
  return decodeList(json).map((entry) => {
    const [project, directory, time, model, agent, compaction, figures] = list(entry)
    const { steps, cost, tokens } = parseFigures(figures)
    return {
      projectId: text(project),
      directory: text(directory),
      time: number(time),
      model: text(model),
      agent: text(agent),
      compaction: compaction === true,
      steps,
      cost,
      tokens,
    }
  })
}

export function decodeProblems(json: unknown): PlacedProblem[] {
  return decodeList(json)
    .map(fields)
    .map(({ projectId, directory, problem }) => ({
      projectId: text(projectId),
      directory: text(directory),
      problem: text(problem),
    }))
}

export function addEncodedCounts(sum: Counts, json: unknown, sign: number): void {
  const stored = decodeList(json)
  for (const [index, measure] of MEASURES.entries()) {
    for (const [name, count] of list(stored[index]).map(list)) add(sum[measure], text(name), sign * number(count))
  }
}
