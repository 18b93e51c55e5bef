import { diskReport } from '../../reports/disk/disk.ts'
import { diskDocument } from '../../reports/disk/document.ts'
import { renderText } from '../../reports/document/text.ts'
import { defineCommand, RAW_OPTION } from '../command.ts'
import { displayWidth } from '../table.ts'

export default defineCommand({
  usage: ['disk'],
  summary: 'Show where the bytes are, by cause, project and session.',
  options: RAW_OPTION,
  async run({ store, task, output }) {
    const report = await diskReport({ store }, task)
    output(report, () => renderText(diskDocument(report), displayWidth))
  },
})
