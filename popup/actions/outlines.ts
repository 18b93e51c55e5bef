// The core's plans and notes, as the window shows them.
import type { IncomingPlan } from '../../src/changes/incoming/plan.ts'
import { FATE_WORDS, isDue, refusalLines } from '../../src/changes/incoming/wording.ts'
import { plural } from '../../src/support/format.ts'
import { withTilde } from '../../src/support/paths.ts'
import { oneLine } from '../../src/support/text.ts'
import type { Outline, PlanLine } from '../widgets/plan-dialog.ts'

/** What would happen to each session that comes in, those that change the store first. */
export function incomingOutline(heading: string, { sessions, notes }: IncomingPlan, more: PlanLine[] = []): Outline {
  const lines = sessions
    .toSorted((a, b) => Number(isDue(b)) - Number(isDue(a)))
    .map(({ label, fate, messages, directory }) => ({
      text: label,
      detail: `${plural(messages, 'message')}, ${FATE_WORDS[fate]}`,
      remark: oneLine(withTilde(directory)),
    }))
  return {
    heading,
    lines: [...lines, ...more],
    notes: [...refusalLines(sessions), ...notes],
    acceptable: sessions.some(isDue),
  }
}
