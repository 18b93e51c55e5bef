// Tags are words that people put on sessions, to find them by.

import { UsageError } from '../support/errors.ts'
import { oneLine } from '../support/text.ts'

/** By session id, in alphabetical order. A session that has none is left out. */
export type Tags = ReadonlyMap<string, readonly string[]>

const TAG = /^[\p{L}\p{N}][\p{L}\p{N}\p{M}_./+-]{0,39}$/u

export const isTag = (word: string): boolean => TAG.test(word)

/** A tag is shown as `#name`, so it may be typed that way too. */
const normalised = (typed: string): string => typed.trim().replace(/^#/, '').toLowerCase().normalize()

export function parseTag(typed: string): string {
  const tag = normalised(typed)
  if (isTag(tag)) return tag
  throw new UsageError(
    `"${oneLine(typed, 50)}" cannot be a tag; write one word of up to 40 letters and digits, with any of _ . / + - after the first.`,
  )
}

/** Tags with commas or spaces between them. */
export function parseTags(typed: string): string[] {
  const words = typed.split(/[\s,]+/).filter(Boolean)
  return [...new Set(words.map(parseTag))]
}

export const shownTag = (tag: string): string => `#${tag}`

export const shownTags = (tags: readonly string[] = []): string => tags.map(shownTag).join(' ')

export function idsTagged(tags: Tags, typed: string): string[] {
  const tag = parseTag(typed)
  return [...tags].filter(([, own]) => own.includes(tag)).map(([id]) => id)
}

/** Takes `tag:name` out of what was typed into a list's search box. As with every typed filter, the last one counts. */
export function takeTypedTag(typed: string): { tag: string | undefined; rest: string } {
  let tag: string | undefined
  const rest = typed.replace(/"[^"]*"|(?<!\S)tag:(?!\/\/|:)(\S*)/gi, (whole, name?: string) => {
    if (name === undefined) return whole
    tag = normalised(name.replaceAll('"', '')) || tag
    return ''
  })
  return { tag, rest: rest.trim() }
}
