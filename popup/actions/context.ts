import type { Item } from '../jobs/item.ts'
import type { CommandInfo } from '../state/command.ts'
import type { Follower } from '../state/follower.ts'
import type { WindowState } from '../state/state.ts'
import type { Threads } from '../state/threads.ts'
import type { Commands } from '../widgets/commands.ts'
import type { Frame } from '../widgets/frame.ts'
import type { Reader } from '../widgets/reader/reader.ts'
import type { Shell } from '../widgets/toolkit/shell.ts'
import type { Changer } from './changer.ts'
import type { Work } from './work.ts'

/** What an action has to work with. No widget is given this. */
export interface Context {
  state: WindowState
  follower: Follower
  threads: Threads
  work: Work
  changer: Changer
  commands: Commands
  shell: Shell
  frame: Frame
  reader: Reader
  /** The store that the window was opened on. */
  firstStore: string
  quit(): Promise<void>
}

/** What a command does, given the selected sessions and, from a button on a message, that message. */
export type Action = (context: Context, items: Item[], messageId?: string) => unknown

export interface Command extends CommandInfo {
  run: Action
}

/** A function of a module that is loaded only when it is first called, so that it costs nothing at the start. */
export function lazy<Name extends string, Result>(
  load: () => Promise<Record<NoInfer<Name>, (context: Context, items: Item[], messageId?: string) => Result>>,
  name: Name,
) {
  return async (context: Context, items: Item[] = [], messageId?: string): Promise<Awaited<Result>> =>
    await (await load())[name](context, items, messageId)
}
