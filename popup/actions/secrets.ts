import type { Choice } from '../../src/maintenance/redact/choose.ts'
import type { RedactPlan } from '../../src/maintenance/redact/redact.ts'
import { quoted } from '../../src/model/naming.ts'
import type { ListedSecret } from '../../src/secrets/distinct.ts'
import type { SecretList } from '../../src/secrets/list.ts'
import { NONE_FOUND, REDACTION_REACH, ROTATE, redactionHeading, unlistedWords } from '../../src/secrets/wording.ts'
import { UsageError } from '../../src/support/errors.ts'
import { plural } from '../../src/support/format.ts'
import { withTilde } from '../../src/support/paths.ts'
import { oneLine } from '../../src/support/text.ts'
import type * as RedactingJobs from '../jobs/redacting.ts'
import { checkBox, confirmPlan, type Outline, type PlanLine } from '../widgets/plan-dialog.ts'
import type { Widget } from '../widgets/toolkit/gtk.ts'
import { named } from '../widgets/toolkit/widgets.ts'
import type { Context } from './context.ts'
import { withStoreAlone } from './stores.ts'

const HOLDERS_SHOWN = 5

const threadOf = ({ threads }: Context) => threads.get<typeof RedactingJobs>('redacting')
const shownPath = (path: string): string => oneLine(withTilde(path), 400)

function secretLine(secret: ListedSecret): PlanLine {
  const { handle, kind, preview, confidence, occurrences, providers, places, sessions, files } = secret
  const holders = [...sessions.map(({ label }) => quoted(label)), ...files.map(shownPath)]
  const rest = holders.length > HOLDERS_SHOWN ? ` and ${plural(holders.length - HOLDERS_SHOWN, 'other')}` : ''
  const sent = providers.length > 0 ? `Sent to ${oneLine(providers.join(', '))}. ` : ''
  return {
    id: handle,
    text: `${kind}  ${preview}`,
    detail: `${confidence}, ${plural(occurrences, 'time')}`,
    remark: `${sent}In ${holders.slice(0, HOLDERS_SHOWN).join(', ')}${rest} (${places.join(', ')})`,
    unticked: confidence === 'unlikely',
  }
}

function listOutline({ secrets, unlisted, notes }: SecretList): Outline {
  return {
    heading: secrets.length > 0 ? `Found ${plural(secrets.length, 'secret')}. ${ROTATE}` : NONE_FOUND,
    lines: secrets.map(secretLine),
    notes: [...(unlisted > 0 ? [`Not listed: ${unlistedWords(unlisted)}.`] : []), ...notes],
  }
}

function planOutline(plan: RedactPlan): Outline {
  return {
    heading: redactionHeading(plan),
    lines: [
      ...plan.sessions.map(({ label, places }) => ({ text: label, detail: places.join(', ') })),
      ...plan.files.map((path) => ({ text: '', detail: shownPath(path) })),
    ],
    notes: [REDACTION_REACH],
    // What the store no longer holds can still be in a backup, and must not come back from there.
    acceptable: true,
  }
}

async function askAndRedact(context: Context, title: string, choice: () => Choice, field?: Widget): Promise<void> {
  const { shell, changer } = context
  const accepted = await confirmPlan(shell, {
    title,
    text: 'The conversations stay readable, and OpenCode can continue them. This cannot be undone.',
    options: field && [field],
    focus: field,
    answer: { label: 'Redact', style: 'destructive' },
    slow: true,
    plan: (signal, onProgress) =>
      threadOf(context).run('planRedact', { ...changer.request, choice: choice() }, { signal, onProgress }),
    outline: planOutline,
  })
  if (!accepted) return
  await withStoreAlone(context, () =>
    changer.change('Redacting', (_, request, options) =>
      threadOf(context).run('redact', { ...request, choice: accepted.plan.chosen }, options),
    ),
  )
}

export async function showSecrets(context: Context): Promise<void> {
  const { state, shell } = context
  const all = checkBox('Also list placeholders, test values and ordinary words')
  const accepted = await confirmPlan(shell, {
    title: 'Secrets in your history',
    text: 'The keys, tokens and passwords in this store, and who was sent them. Untick any that should stay.',
    options: [all],
    answer: { label: 'Redact…', style: 'suggested' },
    slow: true,
    plan: (signal, onProgress) =>
      threadOf(context).run('listSecrets', { store: state.now.db, all: all.getActive() }, { signal, onProgress }),
    outline: listOutline,
  })
  if (accepted) await askAndRedact(context, 'Redact these secrets?', () => ({ secrets: accepted.ticked }))
}

export function redactText(context: Context): Promise<void> {
  const entry = named('Entry', 'Text to redact')
  const choice = (): Choice => {
    if (entry.getText().trim() === '') throw new UsageError('Paste the text that must go from your history.')
    return { text: entry.getText() }
  }
  return askAndRedact(context, 'Redact a text', choice, entry)
}
