// Filters that are typed into a search box, among the words: `pool file:src/db since:2w`.

import { basename } from 'node:path'
import { UsageError } from '../../support/errors.ts'
import { absolutePath } from '../../support/paths.ts'
import { fold, oneLine } from '../../support/text.ts'
import { parseWhen } from '../../support/when.ts'
import { FILTER_NAMES } from './filters.ts'
import { TERM } from './query.ts'
import { SEARCH_ROLES, type SearchFilters } from './request.ts'

export interface TypedSearch {
  /** What is left to search for. */
  query: string
  filters: SearchFilters & { project?: string }
}

/** Other terms are matched too, so that nothing inside a quoted phrase is taken for a filter. `file://` is an address. */
const FILTER = new RegExp(`(${FILTER_NAMES.join('|')}):(?!//|:)(?:["“„]([^"“”„]*)["”“]?|(\\S*))|${TERM.source}`, 'gi')

function parseRole(typed: string): SearchFilters['role'] {
  const role = SEARCH_ROLES.find((name) => name.startsWith(typed.toLowerCase()))
  if (role) return role
  throw new UsageError(`"${oneLine(typed, 40)}" is not a role; write one of ${SEARCH_ROLES.join(', ')}.`)
}

function parseProject(typed: string, folders: () => string[]): string {
  if (/^[~/]/.test(typed)) return absolutePath(typed)
  const name = fold(typed)
  const named = folders().filter((folder) => fold(basename(folder)).startsWith(name))
  const folder = named.find((one) => fold(basename(one)) === name) ?? named[0]
  if (folder !== undefined) return folder
  throw new UsageError(`No session is in a folder called "${oneLine(typed, 40)}"; write its name, or its whole path.`)
}

/**
 * A filter that has no value yet is left out, and one whose value cannot be read throws a `UsageError`.
 * `project:` takes a path, or the name of one of `folders`.
 */
export function parseTypedSearch(typed: string, folders: () => string[] = () => []): TypedSearch {
  const filters: TypedSearch['filters'] = {}
  const rest = typed.replace(FILTER, (whole, typedName?: string, quoted?: string, bare?: string) => {
    const name = FILTER_NAMES.find((known) => known === typedName?.toLowerCase())
    const value = (quoted ?? bare ?? '').trim()
    if (!name) return whole
    if (value === '') return ''
    if (name === 'since' || name === 'until') filters[name] = parseWhen(value)
    else if (name === 'role') filters.role = parseRole(value)
    else filters[name] = name === 'project' ? parseProject(value, folders) : value
    return ''
  })
  return { query: rest.trim(), filters }
}
