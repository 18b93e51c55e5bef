import { Background } from '../support/background.ts'
import { describeError } from '../support/errors.ts'
import type { PickerAction, PickerItem, TuiContext } from './context.ts'
import { conversationSearch } from './conversations.ts'
import { serverStore } from './server-store.ts'

const background = new Background<typeof import('./jobs.ts')>(new URL('./jobs.ts', import.meta.url))

type Outcome = { summary: string; notes: string[] }

/** Failures become toasts. */
export async function showPicker(context: TuiContext, cursorOn?: string): Promise<void> {
  const { dialog, toast, router } = context.ui
  const complain = (error: unknown): void => toast.show({ message: describeError(error), variant: 'error' })

  try {
    const store = await serverStore(context)
    const current = router.current().sessionID
    // The open dialog follows this state, and keeps what was typed and the session under the cursor. Opening a new
    // one after a change would move the cursor while the user is already choosing the next session.
    const [list, update] = context.storage.memory<{ choices: PickerItem[] }>('picker', { initial: { choices: [] } })
    const refresh = async (): Promise<void> => {
      const choices = await background.run('choices', store)
      update((draft) => {
        draft.choices = choices
      })
    }
    const action = (bind: string, title: string, work: (id: string) => Promise<Outcome>): PickerAction => ({
      bind,
      title,
      onTrigger: (id) =>
        work(id)
          .then(async (outcome) => {
            if ('changeId' in outcome) await refresh()
            toast.show({ message: [outcome.summary, ...outcome.notes].join('\n'), variant: 'success' })
          })
          .catch(complain),
    })

    const askForTags = async (id: string): Promise<void> => {
      try {
        const typed = await dialog.prompt({ title: 'Tags', placeholder: 'name adds a tag, -name removes it' })
        const { add, remove } = Object.groupBy(typed?.match(/[^\s,]+/g) ?? [], (word) =>
          word.startsWith('-') ? 'remove' : 'add',
        )
        if (add || remove) {
          const request = { store, ids: [id], add: add?.join(), remove: remove?.map((word) => word.slice(1)).join() }
          toast.show({ message: (await background.run('tag', request)).summary, variant: 'success' })
        }
      } catch (error) {
        complain(error)
      }
      await showPicker(context, id)
    }

    const conversations = conversationSearch(context, background, store)
    await refresh()
    const chosen = await dialog.select({
      get title() {
        return conversations.title()
      },
      get options() {
        return list.choices
      },
      search: conversations.filter,
      current: cursorOn ?? current,
      actions: [
        action('ctrl+a', 'archive', (id) => background.run('archive', { store, ids: [id], current })),
        action('ctrl+r', 'restore', (id) => background.run('restore', { store, ids: [id] })),
        { bind: 'ctrl+t', title: 'tag', onTrigger: (id) => void askForTags(id) },
        action('ctrl+s', 'save transcript', (id) => background.run('saveTranscripts', { store, ids: [id] })),
      ],
    })
    conversations.stop()
    if (chosen !== undefined) router.navigate({ type: 'session', sessionID: chosen })
  } catch (error) {
    complain(error)
  }
}
