import { basename } from 'node:path'
import { describeStatus } from '../../model/status.ts'
import { readStatuses, UNCONFIRMED_NOTE } from '../../opencode/status/read.ts'
import { withStore } from '../../opencode/store.ts'
import { type StatusReport, statusReport, waybarStatus } from '../../reports/status.ts'
import { describeError } from '../../support/errors.ts'
import { formatTime } from '../../support/format.ts'
import { maskData } from '../../support/secrets.ts'
import { oneLine } from '../../support/text.ts'
import { defineCommand } from '../command.ts'
import { alignColumns } from '../table.ts'
import { isTerminal, print, printJson, ReaderGone, STDOUT, stopIfUnread, styled, warn, write } from '../terminal.ts'

const CLEAR_SCREEN = '\x1b[H\x1b[J'

function table({ sessions }: StatusReport): string {
  if (sessions.length === 0) return 'No session is waiting, running, failed or unread.'
  const rows = sessions.map(({ status, id, directory, label }) => [
    status,
    oneLine(id),
    oneLine(basename(directory), 40),
    label,
  ])
  const [header, ...lines] = alignColumns([['STATUS', 'ID', 'FOLDER', 'TITLE'], ...rows])
  const told = sessions.flatMap((session, index) =>
    session.detail || session.waitsFor ? [lines[index], styled('dim', `  ${describeStatus(session)}`)] : [lines[index]],
  )
  return [header, ...told].join('\n')
}

function printTable(report: StatusReport, again = false): void {
  if (again) write(STDOUT, isTerminal(STDOUT) ? CLEAR_SCREEN : `\n${formatTime(Date.now())}\n`)
  print(table(report))
  if (report.unconfirmed.length > 0) warn(UNCONFIRMED_NOTE)
}

export default defineCommand({
  usage: ['status [--watch] [--waybar]'],
  summary: 'Show the sessions that are waiting for you, have failed, are unread or are running.',
  options: {
    watch: { help: 'Keep going, and print again at each change; JSON is then one line each time' },
    waybar: { help: 'Print the JSON of a Waybar custom module' },
  },
  async run({ store: path, options: { watch, waybar }, json }) {
    let last: string | undefined
    const show = (found: StatusReport): void => {
      const report = maskData(found)
      const data = JSON.stringify(waybar ? waybarStatus(report) : report, null, watch || waybar ? 0 : 2)
      if (data === last) return
      last = data
      if (waybar || json) printJson(data)
      else printTable(report, watch)
      stopIfUnread()
    }

    if (!watch) return withStore(path, async (store) => show(statusReport(store, await readStatuses(store))))
    const { StatusWatch } = await import('../../opencode/status/watch.ts')
    const { promise: readerGone, resolve } = Promise.withResolvers<void>()
    const watcher = new StatusWatch(path, {
      onReading: (reading, store) => show(statusReport(store, reading)),
      onError: (error) => (error instanceof ReaderGone ? resolve() : warn(describeError(error))),
    })
    await readerGone
    await watcher.stop()
  },
})
