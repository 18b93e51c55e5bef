import type { TuiContext } from './context.ts'

export function setupTui(context: TuiContext): void {
  context.keymap.layer(() => ({
    mode: 'global',
    commands: [
      {
        id: 'list-sessions.picker',
        title: 'Sessions: open, archive, restore or save',
        group: 'Session',
        palette: true,
        // Not /list_sessions: where the names are the same, the server's command wins.
        slash: { name: 'sessions_picker' },
        run: async () => (await import('./picker.ts')).showPicker(context),
      },
    ],
  }))
}
