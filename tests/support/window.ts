// Drives the real window as a person would: it finds things by their accessible names and uses mouse and keyboard.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { REPO } from './home.ts'
import { type Env, run, waitFor } from './host-process.ts'
import { type Display, startDisplay, WINDOW_CLASS } from './window-display.ts'

export { type Display, startDisplay }

export interface Shown {
  name: string
  role: string
  /** The title of the window that it is in. */
  window: string
  enabled: boolean
  focused: boolean
  x: number
  y: number
  width: number
  height: number
}

type Name = string | RegExp

interface Aim {
  below?: number
  atEnd?: boolean
  /** Picks among several of that name. */
  where?: (node: Shown, index: number) => boolean
}

const PATIENCE = 20_000

/** The program under test: this checkout's, or the installed one that SESSION_POPUP names. */
export function popupCommand(): [string, ...string[]] {
  const installed = process.env.SESSION_POPUP
  return installed ? [installed] : [process.execPath, join(REPO, 'bin/session-list-popup.mjs')]
}

/** Starts the program as the plugin does. `ready` is what it wrote to its ready descriptor. */
export function launchPopup(args: string[], env: Env) {
  const child = spawn('setpriv', ['--pdeathsig', 'KILL', ...popupCommand(), ...args], {
    env: { PATH: process.env.PATH, LANG: 'C.UTF-8', ...env, SESSION_POPUP_READY_FD: '3' },
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
  })
  let errors = ''
  child.stderr!.on('data', (chunk) => {
    errors += chunk
  })
  return {
    child,
    ready: text(child.stdio[3] as Readable),
    exited: once(child, 'close').then(([code]) => code as number | null),
    errors: () => errors,
  }
}

function matches(node: Shown, name: Name) {
  return typeof name === 'string' ? node.name === name : name.test(node.name)
}

export type PopupWindow = Awaited<ReturnType<typeof openWindow>>

/** Opens the window on `display`. `env` must hold a throwaway HOME. */
export async function openWindow(display: Display, args: string[], env: Env) {
  const environment = { PATH: process.env.PATH, LANG: 'C.UTF-8', ...env, ...display.env }
  const popup = launchPopup(args, environment)
  if ((await popup.ready) !== 'ready\n') {
    await popup.exited
    throw new Error(`The window did not open: ${popup.errors()}`)
  }

  // Another Python on PATH may lack the system's GObject bindings.
  const inspector = spawn('/usr/bin/python3', [join(import.meta.dirname, 'window-inspector.py')], {
    env: environment,
    stdio: ['pipe', 'pipe', 'ignore'],
  })
  const answers = createInterface(inspector.stdout)[Symbol.asyncIterator]()

  const shown = (menuItemToPress = '') =>
    waitFor('the accessibility tree', async () => {
      inspector.stdin.write(`${menuItemToPress}\n`)
      return JSON.parse((await answers.next()).value) as Shown[] | null
    }) as Promise<Shown[]>
  const names = async () => (await shown()).map((node) => node.name).filter(Boolean)

  async function until<T>(what: string, check: () => Promise<T>) {
    try {
      return (await waitFor(what, check, PATIENCE)) as NonNullable<T>
    } catch (error) {
      throw new Error(`${error}\nShown: ${[...new Set(await names())].join(' | ')}\n${popup.errors()}`)
    }
  }

  /** Of several matches the last is taken, since dialogs and toasts come after what they cover. */
  async function find(name: Name, wanted: (node: Shown) => boolean = () => true) {
    const isIt = (node: Shown) => matches(node, name) && wanted(node)
    return until(String(name), async () => (await shown()).findLast(isIt))
  }

  /** There is no window manager, so a window is raised and focused by hand. Gives its X id. */
  async function focus(title?: string) {
    const search = () => display.xdotool('search', '--onlyvisible', '--class', WINDOW_CLASS)
    const id = await until(`the window ${title}`, async () => {
      for (const id of (await search()).split('\n').filter(Boolean)) {
        if (!title || (await display.xdotool('getwindowname', id)) === title) return id
      }
    })
    if ((await display.xdotool('getwindowfocus', '-f')) !== id) {
      await display.xdotool('windowraise', id, 'windowfocus', '--sync', id)
    }
    return id
  }

  /** Moves the mouse onto something, once it is enabled and has stopped moving. */
  async function hover(name: Name, { below = 0, atEnd = false, where = () => true }: Aim = {}) {
    let last = ''
    const node = await until(`${name} to be usable`, async () => {
      const found = (await shown())
        .filter((node) => matches(node, name) && node.enabled && node.role !== 'frame')
        .findLast(where)
      const before = last
      last = JSON.stringify(found) ?? ''
      return last === before ? found : undefined
    })
    const [x, y] = [node.x + (atEnd ? node.width - 10 : Math.min(node.width / 2, 40)), node.y + node.height / 2 + below]
    const point = [x, y].map((n) => String(Math.round(n)))
    // In two steps, since after a menu GTK learns where the pointer is only once it moves.
    const move = ['mousemove', '--window', await focus(node.window)]
    await display.xdotool(...move, String(Math.round(x) + 1), point[1]!, ...move, ...point)
  }

  await focus()
  return {
    ...popup,
    shown,
    names,
    find,
    focus,
    hover,
    gone: (name: Name) => until(`${name} to go`, async () => !(await shown()).some((node) => matches(node, name))),
    async click(
      name: Name,
      { button = 1, times = 1, holding, ...aim }: Aim & { button?: number; times?: number; holding?: string } = {},
    ) {
      await hover(name, aim)
      const click = ['click', '--repeat', String(times), '--delay', '30', String(button)]
      await display.xdotool(...(holding ? ['keydown', holding, ...click, 'keyup', holding] : click))
    },
    /** Presses Down in a side window until something is in its upper part, or the page ends. */
    async scrollTo(name: Name) {
      await focus((await find(name)).window)
      for (let last = Infinity, { y } = await find(name); y > 450 && y < last; last = y, { y } = await find(name)) {
        await this.press('Down', 'Down')
      }
    },
    async resize(width: number, height: number) {
      await display.xdotool('windowsize', await focus('OpenCode Sessions'), String(width), String(height))
      await find('OpenCode Sessions', (node) => Math.abs(node.width - width) < 12)
    },
    /** Opens a menu and takes one of its items. */
    async choose(menu: string, item: string) {
      await this.click(menu, { where: ({ role }) => role === 'button' })
      await find(/.*/, (node) => node.role === 'menu')
      await shown(item)
      await until('the menu to close', async () => !(await shown()).some((node) => node.role === 'menu'))
    },
    type: (typed: string) => display.xdotool('type', '--delay', '25', '--', typed),
    /** For text that the keyboard of the test display cannot type. */
    async paste(pasted: string) {
      const owner = spawn('xclip', ['-selection', 'clipboard'], {
        env: environment,
        stdio: ['pipe', 'ignore', 'ignore'],
      })
      owner.stdin.end(pasted)
      await until('the clipboard', async () => (await this.clipboard()) === pasted)
      await this.press('ctrl+v')
    },
    press: (...keys: string[]) => display.xdotool('key', '--delay', '25', ...keys),
    clipboard: async () => (await run('xclip', ['-o', '-selection', 'clipboard'], { env: environment })).stdout,
    async screenshot(file: string, title?: string) {
      await run('import', ['-window', title ? await focus(title) : 'root', file], { env: environment })
    },
    /** The colour of a point of the screen, as `#RRGGBB`. */
    async pixel(x: number, y: number) {
      const args = ['-window', 'root', '-crop', `1x1+${x}+${y}`, '-depth', '8', '-format', '#%[hex:p{0,0}]', 'info:']
      return (await run('import', args, { env: environment })).stdout
    },
    async [Symbol.asyncDispose]() {
      inspector.kill()
      popup.child.kill()
      await popup.exited
    },
  }
}
