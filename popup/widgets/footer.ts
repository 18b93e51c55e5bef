import { withTilde } from '../../src/support/paths.ts'
import { oneLine } from '../../src/support/text.ts'
import { isListPage } from '../state/facts.ts'
import type { WindowState } from '../state/state.ts'
import type { Commands } from './commands.ts'
import { Pango, type Widget } from './toolkit/gtk.ts'
import { line, row, wide } from './toolkit/widgets.ts'

export function footer(state: WindowState, commands: Commands): Widget {
  const status = wide(line('', 'dim small', Pango.EllipsizeMode.MIDDLE))
  status.setXalign(0.5)
  state.watch(['db', 'page', 'filter', 'found'], ({ db, page, filter, found }) => {
    const project = filter.project === undefined ? undefined : `Only ${withTilde(filter.project)}`
    // Other pages keep to neither the search nor the project.
    const ofList = isListPage(page) ? (found.status ?? project) : undefined
    status.setLabel(oneLine(ofList ?? withTilde(db), 400))
  })
  const command = (name: string, label?: string): Widget => commands.button(name, 'flat', label)
  const textSize = [command('smallerText', 'A-'), command('largerText', 'A+'), command('resetText')]
  return row('footer', ...textSize, status, command('database'), command('architecture'))
}
