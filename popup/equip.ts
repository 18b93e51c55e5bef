// What the first frame can do without: the threads, the reader, the keys and all that commands work with.
import { Changer } from './actions/changer.ts'
import type { Context } from './actions/context.ts'
import { PAGES } from './actions/pages.ts'
import { readerHost } from './actions/reading.ts'
import { Work } from './actions/work.ts'
import { ContentSearch } from './state/content-search.ts'
import { Follower } from './state/follower.ts'
import { Threads } from './state/threads.ts'
import { installKeyboard } from './widgets/keyboard.ts'
import { Reader } from './widgets/reader/reader.ts'

export type Drawn = Pick<Context, 'state' | 'commands' | 'shell' | 'frame' | 'firstStore' | 'quit'>

export function equip(drawn: Drawn): Context {
  const { state, commands, shell, frame } = drawn
  const follower = new Follower(state)
  const threads = new Threads()
  new ContentSearch(state, threads)
  const work = new Work(shell, threads)
  const changer = new Changer({ state, shell, work, threads, follower }, () =>
    Promise.all([follower.reload(), PAGES[state.now.page]?.load?.(context)]),
  )
  const host = readerHost({ state, shell, work, threads })
  const reader = new Reader(state, commands, () => follower.thread, host)
  frame.readerPane.append(reader.widget)
  state.watch(['reading'], ({ reading }) => reading && reader.focus())
  installKeyboard({ state, commands, shell, list: frame.list, search: frame.search, reader: reader.widget })
  const context: Context = { ...drawn, follower, threads, work, changer, reader }
  return context
}
