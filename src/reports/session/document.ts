import { basename, dirname } from 'node:path'
import type { FileUse } from '../../model/counts.ts'
import type { DiffTotals } from '../../opencode/sessions/activity.ts'
import { formatBytes, formatCount, formatDuration, formatTime, plural } from '../../support/format.ts'
import { document, facts, groups, note, section, table } from '../document/blocks.ts'
import type { ReportDocument, Section } from '../document/document.ts'
import { kindsSection, problemsSection, spendSection, spendTable, toolsSection } from '../document/sections.ts'
import { dayCharts, estimateNotes } from '../usage/document.ts'
import type { SessionStats } from './stats.ts'

export function sessionDocument(stats: SessionStats): ReportDocument {
  return document(stats.label, [...overview(stats), filesSection(stats.files)])
}

/** Without the list of files. */
export function briefSessionDocument(stats: SessionStats): ReportDocument {
  return document(stats.label, overview(stats))
}

function overview(stats: SessionStats): Section[] {
  return [
    identitySection(stats),
    todosSection(stats),
    sizeSection(stats),
    costSection(stats),
    activitySection(stats),
    toolsSection(stats.tools),
    spendSection('Models', 'Model', stats.models),
    spendSection('Providers', 'Provider', stats.providers),
    kindsSection(stats),
    changesSection(stats),
    problemsSection(stats.problems),
  ]
}

function identitySection(stats: SessionStats): Section {
  return section('Identity', [
    facts({
      ID: stats.id,
      Slug: stats.slug,
      Project: stats.project,
      Directory: stats.directory,
      Agent: stats.agent,
      Model: stats.model,
      Parent: stats.parentId,
      'Fork of': stats.forkOf,
      'Share URL': stats.shareUrl,
      Created: formatTime(stats.created),
      Updated: formatTime(stats.updated),
      Compacted: stats.compacted !== null && formatTime(stats.compacted),
      Archived: stats.archived !== null && formatTime(stats.archived),
      OpenCode: stats.version,
    }),
  ])
}

function todosSection({ todos }: SessionStats): Section {
  const done = todos.filter(({ status }) => status === 'completed').length
  const rows = todos.map(({ status, content }) => [status, content])
  return section('Todos', [table(['Status', 'Todo'], rows)], `${done} of ${todos.length} done`)
}

function sizeSection({ bytes, messages, queued, subagents, spanMs, activeMs }: SessionStats): Section {
  return section('Size and time', [
    facts({
      Size: formatBytes(bytes),
      Messages: formatCount(messages),
      Queued: queued && formatCount(queued),
      'Sub-agents': formatCount(subagents),
      Span: formatDuration(spanMs),
      'Active time': formatDuration(activeMs),
    }),
  ])
}

function costSection({ own, withSubagents, subagents, days, listPrices }: SessionStats): Section {
  const rows = [{ key: 'This session', ...own }]
  if (subagents > 0) rows.push({ key: 'With sub-agents', ...withSubagents })
  return section('Cost and tokens', [
    spendTable('Spend', rows),
    ...estimateNotes(listPrices).map(note),
    ...(days.length > 1 ? dayCharts(days) : []),
  ])
}

function activitySection({ activity }: SessionStats): Section {
  const ifAny = (count: number): string | 0 => count && formatCount(count)
  return section('Activity', [
    facts({
      Prompts: formatCount(activity.prompts),
      Replies: formatCount(activity.replies),
      'Tool calls': formatCount(activity.toolCalls),
      'Shell commands typed': ifAny(activity.shellCommands),
      Attachments: ifAny(activity.attachments),
      Compactions: ifAny(activity.compactions),
      Errors: ifAny(activity.errors),
      'Reverted messages': ifAny(activity.reverted),
      'Copied by the fork': activity.copied && `${plural(activity.copied, 'message')}, not counted in cost or time`,
    }),
  ])
}

function changesSection({ files, diff, recordedDiff }: SessionStats): Section {
  const totals = ({ files, additions, deletions }: DiffTotals): string =>
    `${plural(files, 'file')}, +${formatCount(additions)} -${formatCount(deletions)} lines`
  return section('Changes', [
    facts({
      'Files touched': formatCount(files.length),
      Changed: totals(diff),
      'As OpenCode recorded': recordedDiff && totals(recordedDiff),
    }),
  ])
}

function filesSection(files: FileUse[]): Section {
  const byPath = files.toSorted((a, b) => (a.path < b.path ? -1 : 1))
  const folders = Array.from(
    Map.groupBy(byPath, ({ path }) => dirname(path)),
    ([heading, inside]) => ({
      heading,
      items: inside.map(({ path, reads, changes }) => ({
        label: basename(path),
        value: [reads && plural(reads, 'read'), changes && plural(changes, 'change')].filter(Boolean).join(', '),
      })),
    }),
  )
  folders.sort((a, b) => (a.heading < b.heading ? -1 : 1))
  return section('Files', [groups(folders)], plural(files.length, 'file'))
}
