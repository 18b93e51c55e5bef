// One window per store and display: the open one listens on a socket, and a later start hands over to it.
import type { Server } from 'node:net'
import { join } from 'node:path'
import { fs } from '../../src/support/builtins.ts'
import { errorCode, UserError } from '../../src/support/errors.ts'
import { GLib, guarded, PROGRAM } from '../widgets/toolkit/gtk.ts'

const ANSWER_TIME = 5000

function socketPath(db: string): string {
  const { WAYLAND_DISPLAY, DISPLAY, XDG_RUNTIME_DIR } = process.env
  const identity = [process.getuid?.(), WAYLAND_DISPLAY || DISPLAY, fs.existsSync(db) ? fs.realpathSync(db) : db]
  const digest = GLib.computeChecksumForString(GLib.ChecksumType.SHA1, identity.join('\n'), -1) ?? ''
  const folder = XDG_RUNTIME_DIR && fs.existsSync(XDG_RUNTIME_DIR) ? XDG_RUNTIME_DIR : GLib.getTmpDir()
  return join(folder, `${PROGRAM}-${digest.slice(0, 16)}`)
}

/** Raises the window that is open on this store, telling it the current session. False if there is none. */
export async function handOver(db: string, current: string | undefined): Promise<boolean> {
  const path = socketPath(db)
  if (!fs.existsSync(path)) return false
  const { promise, resolve, reject } = Promise.withResolvers<boolean>()
  const socket = process.getBuiltinModule('node:net').connect(path)
  socket.end(current ?? '')
  socket.on('data', () => resolve(true))
  socket.on('close', () => resolve(false))
  socket.on('error', (error) => {
    // A window that was killed leaves its socket behind.
    if (errorCode(error) === 'ECONNREFUSED') fs.rmSync(path, { force: true })
  })
  socket.setTimeout(ANSWER_TIME, () => {
    reject(new UserError('The open session window does not answer; close it and try again.'))
    socket.destroy()
  })
  return promise
}

/** Starts answering later starts. Undefined if the socket cannot be had, as when another window was quicker. */
export function listen(db: string, raise: (current: string | undefined) => void): Promise<Server | undefined> {
  const server = process.getBuiltinModule('node:net').createServer({ allowHalfOpen: true }, (socket) => {
    let current = ''
    socket.on('data', (chunk) => {
      current += chunk
    })
    socket.on('end', () => {
      guarded(raise)(current || undefined)
      socket.end('raised')
    })
    socket.on('error', () => socket.destroy())
  })
  return new Promise((resolve) => {
    server.on('error', () => resolve(undefined))
    server.listen(socketPath(db), () => resolve(server))
  })
}
