import type { Item } from '../jobs/item.ts'
import type { Snapshot } from './state.ts'
import { inWindowWords } from './window-words.ts'

/** What a command is called, where it is offered and when it can run. Every command is in the palette. */
export interface CommandInfo {
  label: string
  /** GTK accelerators, joined by `|`. The first is the one that is shown. */
  keys?: string
  /** `row` is the line of buttons of a row, `more` the menu at its end, and `main` the window's menu. */
  shownIn?: 'row' | 'more' | 'main'
  /** Its key has a meaning of its own in a search box that holds text, and in the reader. */
  notWhileEditing?: true
  /** Its key works in side windows too. */
  everywhere?: true
  danger?: true
  /** It leads to a write to the store, so a snapshot refuses it. */
  writes?: true
  /** Set on commands that act on the selection. */
  applies?(items: Item[], now: Snapshot): boolean
  /** Protected sessions refuse it. */
  sparesProtected?: true
}

export function applies({ applies }: CommandInfo, now: Snapshot): boolean {
  return !applies || (now.selected.length > 0 && applies(now.selected, now))
}

/** Why the command would be refused. The core checks again; this is so that the button can say so first. */
export function refusal(
  { sparesProtected, writes }: CommandInfo,
  { storeInfo, selected }: Snapshot,
): string | undefined {
  if (writes && storeInfo.snapshot) return 'A snapshot is only for reading.'
  const item = sparesProtected && selected.find(({ id }) => storeInfo.protections.has(id))
  if (!item) return undefined
  const reason = inWindowWords(storeInfo.protections.get(item.id) ?? '')
  return `${selected.length > 1 ? `“${item.label}” is protected` : 'Protected'}: ${reason}.`
}
