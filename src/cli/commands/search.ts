import {
  CUT_OUTPUT_NOTE,
  differences,
  hitKind,
  NOTHING_FOUND,
  otherStoresNote,
  skippedNote,
} from '../../search/notes.ts'
import { DEFAULT_LIMIT, type Group, SEARCH_ROLES, SEARCH_SORTS, type SearchResult } from '../../search/query/request.ts'
import { snippetText } from '../../search/query/snippet.ts'
import { search } from '../../search/search.ts'
import { UsageError } from '../../support/errors.ts'
import { plural, relativeTime } from '../../support/format.ts'
import { absolutePath, withTilde } from '../../support/paths.ts'
import { oneLine } from '../../support/text.ts'
import { optionalWhen } from '../../support/when.ts'
import { defineCommand, parseCount, RAW_OPTION } from '../command.ts'
import { stopIfUnread, styled, warn } from '../terminal.ts'

function describe(group: Group): string {
  const { session, hits, subagents } = group
  const close = differences(group)
  const facts = [session.id, withTilde(session.directory), relativeTime(session.updated)]
  if (session.archived !== null) facts.push('archived')
  const lines = hits.flatMap((hit) => {
    const subagent = subagents.find(({ id }) => id === hit.sessionId)
    const where = [hitKind(hit), hit.partId, subagent && `in sub-agent "${subagent.label}" (${subagent.id})`]
    return [
      `    ${snippetText(hit.snippet, (match) => styled('inverse', match))}`,
      `      ${styled('dim', oneLine(where.filter(Boolean).join(' · '), 2000))}`,
    ]
  })
  return [
    styled('bold', session.label),
    `  ${oneLine(facts.join(' · '), 2000)}`,
    ...(close ? [`  close match: ${close}`] : []),
    ...lines,
    '',
  ].join('\n')
}

function notes({ more, toolOutput, skipped, unindexed }: SearchResult): string[] {
  return [
    more && 'There are more matches; raise -n, or narrow the search.',
    toolOutput
      ? CUT_OUTPUT_NOTE
      : 'Of tool output, only the ends of what commands printed were searched; --tool-output includes it all.',
    skippedNote(skipped),
    unindexed > 0 && `${plural(unindexed, 'session')} had to be scanned; they are now being indexed in the background.`,
  ].filter((note) => typeof note === 'string')
}

/** This very command, for each of the other stores. */
async function commandsFor(stores: string[]): Promise<string[]> {
  if (stores.length === 0) return []
  const { commandLine } = await import('../../setup/programs.mjs')
  const args = process.argv.slice(2).filter((arg, at, all) => !/^--db(=|$)/.test(arg) && all[at - 1] !== '--db')
  return stores.map((store) => commandLine(['opencode-session', '--db', store, ...args]))
}

function indexInBackground(store: string): void {
  const { spawn } = process.getBuiltinModule('node:child_process')
  const args = [process.argv[1] ?? '', 'index', '--new', '--db', store]
  spawn(process.execPath, args, { detached: true, stdio: 'ignore' }).unref()
}

export default defineCommand({
  usage: ['-s TEXT [--exact] [--sort best|recent] [--regex] [--project DIR] [--since WHEN]'],
  summary: 'Find the sessions that best match some words or a question. A quoted "phrase" is required.',
  arity: [0, Infinity],
  options: {
    search: { short: 's', value: 'TEXT', help: 'What to find' },
    exact: { help: 'Only sessions that hold every word as typed. Scripts should use this' },
    sort: { choices: SEARCH_SORTS, help: 'By relevance, or by date (best)' },
    regex: { help: 'Take it as a regular expression. This scans the store' },
    'tool-output': { help: 'Search all tool output too. This scans the store' },
    project: { value: 'DIR', help: 'Only in the project in this folder' },
    session: { value: 'ID', help: 'Only in this session and its sub-agents' },
    since: { value: 'WHEN', help: 'Only from then on: 12h, 2w, monday, 2027-01-31' },
    until: { value: 'WHEN', help: 'Only before then' },
    role: { choices: SEARCH_ROLES, help: 'Only in such messages' },
    tool: { value: 'NAME', help: 'Only in calls of this tool' },
    file: { value: 'PATH', help: 'Only in sessions that read or changed a file whose path contains this' },
    model: { value: 'NAME', help: 'Only in sessions with a model whose name contains this' },
    tag: { value: 'TAG', help: 'Only in sessions with this tag' },
    limit: { short: 'n', value: 'N', help: `How many sessions, or hits with --session (${DEFAULT_LIMIT})` },
    ...RAW_OPTION,
  },
  async run({ store, args, options, json, task, output }) {
    const { exact, sort, regex, 'tool-output': toolOutput, session, role, tool, file, model, tag, raw } = options
    const query = [options.search ?? [], args].flat().join(' ')
    if (query === '' && !file) throw new UsageError('There is nothing to search for; usage: opencode-session -s TEXT')

    let streamed = 0
    const show = (group: Group): void => output(group, () => describe(group))
    const stream = (group: unknown): void => {
      show(group as Group)
      streamed++
      stopIfUnread()
    }
    const result = await search(
      {
        ...{ store, query, exact, sort, regex, toolOutput, session, role, tool, file, model, tag, raw },
        project: options.project && absolutePath(options.project),
        since: optionalWhen(options.since),
        until: optionalWhen(options.until),
        limit: parseCount('limit', options.limit, DEFAULT_LIMIT),
      },
      json ? task : { ...task, emit: stream },
    )

    if (result.unindexed > 0) indexInBackground(store)
    if (json || result.groups.length === 0) output(result, () => NOTHING_FOUND)
    else if (streamed === 0) output(result, () => result.groups.map(describe).join('\n'))
    for (const note of [...notes(result), otherStoresNote(await commandsFor(result.otherStores))]) if (note) warn(note)
  },
})
