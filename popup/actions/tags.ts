import { subject } from '../../src/model/naming.ts'
import { parseTags, shownTags } from '../../src/model/tags.ts'
import { type Item, idsOf, isInStore } from '../jobs/item.ts'
import { confirmPlan } from '../widgets/plan-dialog.ts'
import { named } from '../widgets/toolkit/widgets.ts'
import type { Context } from './context.ts'

const without = (tags: readonly string[], others: readonly string[]): string[] =>
  tags.filter((tag) => !others.includes(tag))

/** The entry starts with the tags that the sessions share. Those that only some of them have stay as they are. */
export async function editTags({ shell, changer }: Context, selected: Item[]): Promise<void> {
  const items = selected.filter(isInStore)
  const shared = (items[0]?.tags ?? []).filter((tag) => items.every(({ tags }) => tags?.includes(tag)))
  const entry = named('Entry', 'Tags')
  entry.setText(shared.map((tag) => `${tag} `).join(''))

  const asking = confirmPlan(shell, {
    title: `Tags of ${subject(items)}`,
    text: 'Put spaces between tags. To find a session by one later, type tag: and its name in the search box.',
    options: [entry],
    focus: entry,
    answer: { label: 'Save tags', style: 'suggested' },
    async plan() {
      const typed = parseTags(entry.getText())
      return { add: without(typed, shared), remove: without(shared, typed) }
    },
    outline({ add, remove }) {
      const changes = [add.length > 0 && `adds ${shownTags(add)}`, remove.length > 0 && `removes ${shownTags(remove)}`]
      const words = changes.filter(Boolean).join(' and ')
      return {
        heading: words ? `This ${words}.` : 'This changes nothing yet.',
        lines: items.map(({ label, tags = [] }) => ({
          text: label,
          detail: shownTags([...without(tags, [...add, ...remove]), ...add].sort()),
        })),
        acceptable: words !== '',
      }
    },
  })
  // Taking the focus selects the text, which the first key would then replace.
  entry.setPosition(-1)
  const accepted = await asking
  if (!accepted) return
  const input = { ids: idsOf(items), add: accepted.plan.add.join(), remove: accepted.plan.remove.join() }
  await changer.change('Tagging', (thread, request, options) => thread.run('tag', { ...request, ...input }, options))
}
