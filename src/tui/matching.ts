import { shownTag, takeTypedTag } from '../model/tags.ts'
import { termsOf } from '../search/query/query.ts'
import { fold } from '../support/text.ts'
import type { PickerItem } from './context.ts'

/**
 * The choices that hold every typed word, best first and otherwise in their given order. The dialog's own filter takes
 * any title in which the letters come in order, and so would put the cursor on an unrelated session.
 */
export function matching(typed: string, all: readonly PickerItem[]): PickerItem[] {
  const { tag, rest } = takeTypedTag(typed)
  const choices = all.filter(({ footer }) => tag === undefined || footer?.split(' ').includes(shownTag(tag)))
  const words = termsOf(rest)
  const phrase = words.join(' ')
  if (phrase === '') return choices

  const rank = ({ title, description = '', value }: PickerItem): number => {
    const name = fold(title)
    const startsWord = (word: string): boolean =>
      name
        .split(word)
        .slice(0, -1)
        .some((before) => !/[\p{L}\p{N}]$/u.test(before))
    return [
      name === phrase || value === rest,
      startsWord(phrase),
      words.every(startsWord),
      words.every((word) => name.includes(word)),
      words.every((word) => name.includes(word) || fold(description).includes(word)),
    ].indexOf(true)
  }
  return choices
    .map((choice) => ({ choice, rank: rank(choice) }))
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank)
    .map(({ choice }) => choice)
}
