import { locateStore } from '../store/locate.ts'
import { Background } from '../support/background.ts'
import { describeError } from '../support/errors.ts'
import type { PickerAction, TuiContext } from './context.ts'

const background = new Background<typeof import('./jobs.ts')>(new URL('./jobs.ts', import.meta.url))

type Outcome = { summary: string; notes: string[] }

/** Failures become toasts. `selected` is the session to start on. */
export async function showPicker(context: TuiContext, selected?: string): Promise<void> {
  const { dialog, toast, router } = context.ui
  const complain = (error: unknown): void => toast.show({ message: describeError(error), variant: 'error' })
  let isOpen = true

  const action = (bind: string, title: string, work: (id: string) => Promise<Outcome>): PickerAction => ({
    bind,
    title,
    onTrigger: (id) =>
      work(id).then(async (outcome) => {
        toast.show({ message: [outcome.summary, ...outcome.notes].join('\n'), variant: 'success' })
        // A dialog's list is fixed, so one that is out of date is replaced.
        if (isOpen && 'changeId' in outcome) await showPicker(context, id)
      }, complain),
  })

  try {
    const store = locateStore(undefined, context.app?.channel)
    const current = router.current().sessionID
    const chosen = await dialog.select({
      title: 'Sessions',
      options: await background.run('choices', store),
      current: selected ?? current,
      actions: [
        action('ctrl+a', 'archive', (id) => background.run('archive', { store, ids: [id], current })),
        action('ctrl+r', 'restore', (id) => background.run('restore', { store, ids: [id] })),
        action('ctrl+s', 'save transcript', (id) => background.run('saveTranscripts', { store, ids: [id] })),
      ],
    })
    if (chosen !== undefined) router.navigate({ type: 'session', sessionID: chosen })
  } catch (error) {
    complain(error)
  }
  isOpen = false
}
