// What a request's filters keep, for the code that reads the store itself.
import { absolutePath } from '../../support/paths.ts'
import { fold } from '../../support/text.ts'
import { isSearchCall, type Passage } from '../text/passages.ts'
import type { SearchFilters, SearchRequest } from './request.ts'

export const FILTER_NAMES = ['project', 'since', 'until', 'role', 'tool', 'file', 'model', 'tag'] as const

export function hasFilters(filters: SearchFilters): boolean {
  return FILTER_NAMES.some((name) => filters[name] !== undefined)
}

/** What a touched path, and a model's name, must contain once they are folded. */
export function wantedNames(filters: SearchFilters): { path: string; model: string } {
  const file = filters.file?.trim() ?? ''
  const path = file.startsWith('~/') ? absolutePath(file) : file.replace(/^(\.\.?\/)+/, '/')
  return { path: fold(path), model: fold(filters.model?.trim() ?? '') }
}

/** A title has no role, and the time at which its session was last used. */
export function admits(
  request: SearchRequest,
  { id, role, time }: { id: string; role: string | null; time: number },
  passage: Passage,
): boolean {
  const { since = -Infinity, until = Infinity, tool } = request
  if (time < since || time >= until || (request.role && request.role !== role)) return false
  if ((tool && passage.tool?.name.toLowerCase() !== tool.toLowerCase()) || id === request.skipMessage?.messageId)
    return false
  return !(request.skipSearchCalls && isSearchCall(passage))
}
