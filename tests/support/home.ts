import { mkdtempSync, realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

export const REPO = join(import.meta.dirname, '..', '..')

/** Variables through which a test could reach the developer's own store, OpenCode or desktop. */
const OUTSIDE_WORLD =
  /^(OPENCODE|XDG_|HYPRLAND_|SSH_|(WAYLAND_)?DISPLAY$|SWAYSOCK$|DBUS_|NO_COLOR$|FORCE_COLOR$|TERMINAL$)/

/** Points this process, and so all that it starts, at a new empty home folder. */
export function enterThrowawayHome() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'session-test-')))
  for (const name of Object.keys(process.env)) if (OUTSIDE_WORLD.test(name)) delete process.env[name]
  Object.assign(process.env, {
    HOME: home,
    XDG_DATA_HOME: join(home, '.local/share'),
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_STATE_HOME: join(home, '.local/state'),
    XDG_CACHE_HOME: join(home, '.cache'),
    // Shared by all tests, so that each program they start is a warm start.
    NODE_COMPILE_CACHE: join(REPO, 'node_modules/.cache/compiled'),
  })
  return home
}

/** The running test's home folder. */
export const home = () => process.env.HOME!
