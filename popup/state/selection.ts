import type { Entry } from './arrange.ts'

/** Which entries are selected. Only what is listed can be: an action must never reach a row that is out of view. */
export interface Selection {
  keys: ReadonlySet<string>
  /** The entry that the arrow keys move from. */
  index: number
  /** Where a range starts. */
  anchor: number
}

const clamp = (entries: Entry[], index: number): number => Math.max(0, Math.min(index, entries.length - 1))
const keysOf = (entries: Entry[]): Set<string> => new Set(entries.map(({ key }) => key))

export function only(entries: Entry[], wanted: number): Selection {
  const index = clamp(entries, wanted)
  return { keys: keysOf(entries.slice(index, index + 1)), index, anchor: index }
}

/** The ways to change a selection, given the entry that was clicked or moved to. */
export const SELECTING = {
  only,
  toggle(entries: Entry[], index: number, selection: Selection): Selection {
    const keys = selection.keys.symmetricDifference(only(entries, index).keys)
    if (keys.size === 0) return selection
    const cursor = keys.size > selection.keys.size ? index : entries.findIndex(({ key }) => keys.has(key))
    return { ...only(entries, cursor), keys }
  },
  extend(entries: Entry[], wanted: number, { anchor }: Selection): Selection {
    const index = clamp(entries, wanted)
    return { keys: keysOf(entries.slice(Math.min(anchor, index), Math.max(anchor, index) + 1)), index, anchor }
  },
  all: (entries: Entry[], _index: number, selection: Selection): Selection => ({ ...selection, keys: keysOf(entries) }),
}

/** Carries a selection over to a new list, in which it keeps to its sessions, or else to its position. */
export function carryOver(selection: Selection, before: Entry[], entries: Entry[]): Selection {
  const cursor = before[selection.index]
  const index = entries.findIndex(({ key, item }) => key === cursor?.key && item.place === cursor.item.place)
  if (index < 0) return only(entries, selection.index)
  const anchor = entries.findIndex(({ key }) => key === before[selection.anchor]?.key)
  return {
    keys: keysOf(entries.filter(({ key }) => selection.keys.has(key))),
    index,
    anchor: anchor < 0 ? index : anchor,
  }
}
