import { tokenCount } from '../../model/spend.ts'
import { formatLabel } from '../../opencode/describe.ts'
import { formatBytes, formatCost, formatCount, formatDate, formatDuration, plural } from '../../support/format.ts'
import { document, facts, note, numeric, section, table } from '../document/blocks.ts'
import type { ReportDocument, Section } from '../document/document.ts'
import {
  formatEstimate,
  kindsSection,
  problemsSection,
  spendSection,
  spendTable,
  toolsSection,
} from '../document/sections.ts'
import { machineSections } from '../machine/sections.ts'
import { dayCharts, estimateNotes, HEADINGS, shownRows, totalRows } from '../usage/document.ts'
import type { DatabaseReport, RankedSession } from './database.ts'

/** `periods` is how many of the latest days, weeks and months to list, for a display that cannot fold. */
export function databaseDocument(report: DatabaseReport, periods = Infinity): ReportDocument {
  const { usage } = report
  return document('Database', [
    storeSection(report),
    contentsSection(report),
    section('Usage', [
      ...dayCharts(usage.day),
      spendTable('Spend', totalRows(report.spend)),
      ...estimateNotes(report.listPrices).map(note),
    ]),
    ...(['day', 'week', 'month'] as const).map((by) => periodSection(report, by, periods)),
    spendSection('By project', 'Project', shownRows('project', usage.project)),
    spendSection('By model', 'Model', usage.model),
    spendSection('By provider', 'Provider', report.providers),
    spendSection('By agent', 'Agent', usage.agent),
    rankingSection('Largest sessions', report.largest),
    rankingSection('Costliest sessions', report.costliest),
    toolsSection(report.tools),
    filesSection(report),
    kindsSection(report),
    problemsSection(report.problems),
    processesSection(report),
    ...machineSections(report.machine),
  ])
}

function storeSection(report: DatabaseReport): Section {
  return section('Store', [
    facts({
      File: report.path,
      Format: `OpenCode ${formatLabel(report)}`,
      Size: formatBytes(report.fileBytes),
      'Write-ahead log': formatBytes(report.walBytes),
      'Free in the file': formatBytes(report.freeBytes),
      'Free on the disk': formatBytes(report.diskFreeBytes),
    }),
  ])
}

function contentsSection({ sessions, messages, spend, span }: DatabaseReport): Section {
  return section('Contents', [
    facts({
      Sessions: `${formatCount(sessions.topLevel)} (${formatCount(sessions.archived)} archived)`,
      'Sub-agents': formatCount(sessions.subagents),
      Messages: formatCount(messages),
      Cost: formatCost(spend.total.cost),
      Estimate: spend.total.estimatedCost && formatEstimate(spend.total.estimatedCost),
      Tokens: formatCount(tokenCount(spend.total.tokens)),
      'Time span':
        span && `${formatDate(span.first)} to ${formatDate(span.last)} (${formatDuration(span.last - span.first)})`,
    }),
  ])
}

function periodSection({ usage }: DatabaseReport, by: keyof DatabaseReport['usage'], limit: number): Section {
  const rows = usage[by]
  return section(
    `By ${by}`,
    [
      spendTable(HEADINGS[by], rows.toReversed().slice(0, limit)),
      rows.length > limit && note(`These are the latest ${limit}; opencode-session usage --by ${by} lists them all.`),
    ],
    plural(rows.length, by),
  )
}

function rankingSection(title: string, sessions: RankedSession[]): Section {
  const rows = sessions.map(({ id, bytes, messages, cost, label }) => [
    id,
    formatBytes(bytes),
    formatCount(messages),
    formatCost(cost),
    label,
  ])
  return section(title, [table(['ID', ...numeric('Size', 'Messages', 'Cost'), 'Title'], rows)], 'with their sub-agents')
}

function filesSection({ files, fileCount }: DatabaseReport): Section {
  const rows = files.map(({ path, reads, changes }) => [formatCount(reads), formatCount(changes), path])
  const summary = `${formatCount(files.length)} of ${plural(fileCount, 'file')}`
  return section('Most touched files', [table([...numeric('Reads', 'Changes'), 'File'], rows)], summary)
}

function processesSection({ processes }: DatabaseReport): Section {
  const rows = (processes ?? []).map(({ pid, program = '', memoryBytes, directory = '' }) => [
    String(pid),
    program,
    memoryBytes ? formatBytes(memoryBytes) : '',
    directory,
  ])
  return section('Running OpenCode processes', [
    table([...numeric('PID'), 'Program', ...numeric('Memory'), 'Directory'], rows),
    processes?.length === 0 && note('None has this store open.'),
  ])
}
