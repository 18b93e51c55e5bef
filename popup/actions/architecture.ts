import { isUtf8 } from 'node:buffer'
import { join } from 'node:path'
import { fs } from '../../src/support/builtins.ts'
import { UserError } from '../../src/support/errors.ts'
import { formatBytes } from '../../src/support/format.ts'
import { homeDir, withTilde } from '../../src/support/paths.ts'
import { downloadFolder } from '../../src/transcript/downloads.ts'
import { saveOwnFile } from '../../src/transcript/own-files.ts'
import { markdownBlocks } from '../jobs/reader/markdown.ts'
import { pacedColumn } from '../widgets/reader/blocks.ts'
import { SideWindow } from '../widgets/side-window.ts'
import { statusPage } from '../widgets/toolkit/status-page.ts'
import type { Context } from './context.ts'
import { announceSaved } from './saving.ts'

const NAME = 'opencode-architecture'
const SHIPPED = join(import.meta.dirname, '../..', `${NAME}.md`)
const LARGEST = 200_000

function findDocument(): string {
  const copies = ['Documents/Default Project', 'Documents'].map((folder) => join(homeDir(), folder, `${NAME}.md`))
  return copies.find((path) => fs.existsSync(path) && fs.statSync(path).isFile()) ?? SHIPPED
}

export function showArchitecture(context: Context): void {
  const path = findDocument()
  const { size } = fs.statSync(path)
  if (size > LARGEST) {
    throw new UserError(
      `${withTilde(path)} has ${formatBytes(size)} and the limit is ${formatBytes(LARGEST)}; shorten it.`,
    )
  }
  const bytes = fs.readFileSync(path)
  if (!isUtf8(bytes)) throw new UserError(`${withTilde(path)} is not UTF-8 text; save it again as UTF-8.`)

  const save = (): void => {
    const saved = saveOwnFile({ folder: downloadFolder(), name: NAME, extension: '.md', owner: 'architecture' }, bytes)
    announceSaved(window.shell, `Saved ${withTilde(saved)}.`, saved)
  }
  const window = new SideWindow(context, {
    title: 'Architecture',
    subtitle: path === SHIPPED ? 'The copy that came with the plugin' : withTilde(path),
    width: 820,
    actions: [{ label: 'Save', keys: '<Control>s', run: save }],
  })
  const blocks = markdownBlocks(new TextDecoder().decode(bytes), undefined, ' ')
  const empty = {
    icon: 'text-x-generic',
    title: 'This copy is empty',
    text: 'Remove it to see the one that came with the plugin.',
  }
  window.setContent(blocks.length > 0 ? pacedColumn('page', blocks) : statusPage(empty))
}
