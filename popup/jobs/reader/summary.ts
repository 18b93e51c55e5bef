// The reader's header.

import { isCopy, type SpendEntry, spendOf, tokenCount } from '../../../src/model/spend.ts'
import { readProjects, scopeOf } from '../../../src/opencode/projects/projects.ts'
import { ownCost, ownSpend } from '../../../src/opencode/sessions/cost.ts'
import { requireSession, sessionDetails } from '../../../src/opencode/sessions/lookup.ts'
import { treeIds } from '../../../src/opencode/sessions/tree.ts'
import { formatEstimate } from '../../../src/reports/document/sections.ts'
import { isUnpaid, pricesFor, totalUsage, withEstimate } from '../../../src/reports/usage/estimates.ts'
import { formatCost, plural } from '../../../src/support/format.ts'
import type { Task } from '../../../src/support/task.ts'
import { oneLine } from '../../../src/support/text.ts'
import { type SessionAddress, withSession } from './page.ts'
import { walk } from './survey.ts'

export interface Summary {
  project: string
  model: string
  /** With that of its sub-agents. Where none was recorded, it is their tokens. */
  cost: string
  /** Whether it, or any of its sub-agents, was recorded as free, and so may have an estimate. */
  unpaid: boolean
}

export function summarise(request: SessionAddress): Promise<Summary> {
  const { sessionId } = request
  return withSession(request, (store) => {
    const session = requireSession(store, sessionId)
    const spends = treeIds(store, sessionId).map((id) => ownSpend(store, [id]))
    const cost = spends.reduce((sum, spend) => sum + spend.cost, 0)
    const tokens = spends.reduce((sum, spend) => sum + tokenCount(spend.tokens), 0)
    const model = sessionDetails(store, sessionId).model ?? store.reader.lastReply(sessionId).model ?? ''
    return {
      project: oneLine(scopeOf(readProjects(store), session).name),
      model: oneLine(model.slice(model.indexOf('/') + 1)),
      cost: cost > 0 ? formatCost(cost) : tokens > 0 ? plural(tokens, 'token') : '',
      unpaid: spends.some(isUnpaid),
    }
  })
}

/** What the steps that were recorded as free would cost at list price, if any has one, after what the others cost. */
export function estimate(request: SessionAddress, task: Task): Promise<string | undefined> {
  return withSession(request, async (store) => {
    const ids = treeIds(store, request.sessionId)
    const steps: SpendEntry[] = []
    for await (const { session, message } of walk(store, ids, task)) {
      const step = isCopy(message, session) ? null : spendOf(message)
      if (step && isUnpaid(step)) steps.push(step)
    }
    const prices = pricesFor(store, steps)
    const { estimatedCost, unpricedTokens } = totalUsage(steps.map((step) => withEstimate(step, prices)))
    if (estimatedCost === 0) return undefined
    const spent = ownCost(store, ids)
    const estimated = `${formatEstimate(estimatedCost)} estimated${unpricedTokens > 0 ? ' in part' : ''}`
    return spent > 0 ? `${formatCost(spent)} · ${estimated}` : estimated
  })
}

/** Names a session that is shown in place of the one that was chosen. */
export function describeSession(request: SessionAddress & { other: string }): Promise<string> {
  return withSession(request, (store) => {
    const isSubagent = treeIds(store, request.sessionId).includes(request.other)
    return `${isSubagent ? 'Sub-agent' : 'Another session'}: ${requireSession(store, request.other).label}`
  })
}
