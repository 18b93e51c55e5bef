export interface PickerItem {
  title: string
  value: string
  description?: string
  footer?: string
  /** Lines under the title. */
  details?: string[]
}

export interface PickerAction {
  bind: string
  title: string
  onTrigger(value: string): void
}

interface TuiCommand {
  id: string
  title: string
  group: string
  palette: true
  slash: { name: string }
  run(): Promise<void>
}

/** The part of OpenCode 2's terminal-UI context that we use. */
export interface TuiContext {
  app?: { channel?: string }
  client: { server: { info(): Promise<{ pid: number; hostname?: string }> } }
  storage: {
    /** State that redraws whatever has read it when it changes. */
    memory<State>(key: string, options: { initial: State }): [State, (change: (draft: State) => void) => void]
  }
  keymap: { layer(layer: () => { mode: 'global'; commands: TuiCommand[] }): unknown }
  ui: {
    dialog: {
      select(dialog: {
        title: string
        options: PickerItem[]
        /** Takes the place of the dialog's own filter. The list then has no headings. */
        search(typed: string, options: PickerItem[]): PickerItem[]
        current?: string
        actions: PickerAction[]
      }): Promise<string | undefined>
      /** Takes the place of the dialog that is open. */
      prompt(dialog: { title: string; placeholder: string }): Promise<string | undefined>
    }
    toast: { show(toast: { message: string; variant: 'success' | 'error' }): void }
    router: {
      current(): { type: string; sessionID?: string }
      navigate(route: { type: 'session'; sessionID: string }): void
    }
  }
}
