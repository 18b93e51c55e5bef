// What the picker runs on its worker thread.
import { basename } from 'node:path'
import { withStore } from '../opencode/store.ts'
import { listPinnedFirst } from '../state/pins.ts'
import { relativeTime } from '../support/format.ts'
import { isFolder } from '../support/paths.ts'
import { oneLine } from '../support/text.ts'
import type { PickerItem } from './context.ts'

export { archive, restore } from '../changes/archive.ts'
export { saveTranscripts } from '../transcript/transcript.ts'

export function choices(path: string): Promise<PickerItem[]> {
  return withStore(path, (store) =>
    (['working', 'archived'] as const).flatMap((state) => {
      const { sessions, pinned } = listPinnedFirst(store, { state })
      return sessions.map(({ id, label, directory, updated }) => ({
        value: id,
        title: oneLine(label),
        description: `${oneLine(basename(directory))}${isFolder(directory) ? '' : ' (folder missing)'}`,
        footer: [state === 'archived' && state, pinned.has(id) && 'pinned', relativeTime(updated)]
          .filter(Boolean)
          .join(' · '),
      }))
    }),
  )
}
