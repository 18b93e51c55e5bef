import { fs } from './builtins.ts'

/** A process can end and take its files along, or belong to someone else, at any point of looking at it. */
export function inspect<Result>(look: () => Result): Result | undefined {
  try {
    return look()
  } catch {
    return undefined
  }
}

/** Undefined where there is no /proc. */
function processIds(): number[] | undefined {
  if (!fs.existsSync('/proc/self/fd')) return undefined
  return fs
    .readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0)
}

function openFiles(pid: number): { descriptor: string; target: string }[] {
  return (inspect(() => fs.readdirSync(`/proc/${pid}/fd`)) ?? []).map((name) => {
    const descriptor = `/proc/${pid}/fd/${name}`
    return { descriptor, target: inspect(() => fs.readlinkSync(descriptor)) ?? '' }
  })
}

/** Whether the process has this very file open for writing. Never true where there is no /proc to prove it. */
export function writesTo(pid: number, storePath: string): boolean {
  const writable = (descriptor: string): boolean => ((inspect(() => fs.lstatSync(descriptor).mode) ?? 0) & 0o200) !== 0
  return openFiles(pid).some(({ descriptor, target }) => target === storePath && writable(descriptor))
}

function openCodeProcesses(): number[] | undefined {
  const nameOf = (pid: number): string => inspect(() => fs.readFileSync(`/proc/${pid}/comm`, 'utf8')) ?? ''
  return processIds()?.filter((pid) => /opencode|^bun$/im.test(nameOf(pid)))
}

/** The OpenCode processes that are using a store; undefined where the system cannot tell. */
export function hostProcesses(storePath: string): number[] | undefined {
  return openCodeProcesses()?.filter((pid) => writesTo(pid, storePath))
}

type Inode = { dev: number; ino: number }

function leadsTo(descriptor: string, { dev, ino }: Inode): boolean {
  const stats = inspect(() => fs.statSync(descriptor))
  return stats?.ino === ino && stats.dev === dev
}

/** All that OpenCode's processes have open. */
export const filesOfHosts = (): ReturnType<typeof openFiles> => (openCodeProcesses() ?? []).flatMap(openFiles)

/** The paths that any process has open. */
export const openPaths = (): string[] => (processIds() ?? []).flatMap(openFiles).map(({ target }) => target)

/** The names under which OpenCode's processes have this very file open. */
export function namesInUse(file: Inode): string[] {
  return filesOfHosts()
    .filter(({ descriptor }) => leadsTo(descriptor, file))
    .map(({ target }) => target)
}

const TICK_MS = 10
const START_TICKS_FIELD = 19

/** When a process began, in epoch milliseconds. */
export function startTime(pid: number): number | undefined {
  const status = inspect(() => fs.readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? ''
  // The fields are counted from after its name, which may hold spaces.
  const ticks = Number(status.slice(status.lastIndexOf(')') + 2).split(' ')[START_TICKS_FIELD])
  const boot = Date.now() - process.getBuiltinModule('node:os').uptime() * 1000
  return Number.isFinite(ticks) ? boot + ticks * TICK_MS : undefined
}

const LISTENING = '0A'
const REACHED_ON_LOOPBACK = ['0100007F', '00000000']

/** The ports on which this process itself answers at 127.0.0.1. */
export function loopbackPorts(pid: number): number[] {
  const sockets = new Set(openFiles(pid).map(({ target }) => target))
  const table = inspect(() => fs.readFileSync('/proc/net/tcp', 'utf8')) ?? ''
  return table.split('\n').flatMap((line) => {
    const [, local = '', , state, , , , , , inode] = line.trim().split(/\s+/)
    const [address = '', port = ''] = local.split(':')
    const ours = state === LISTENING && REACHED_ON_LOOPBACK.includes(address) && sockets.has(`socket:[${inode}]`)
    return ours ? [Number.parseInt(port, 16)] : []
  })
}

/** Every process that has this very file open, having opened it under `name`; undefined where the system cannot tell. */
export function processesHolding(file: Inode, name: string): number[] | undefined {
  // Other files are not looked at, since one on a dead network mount would hang.
  return processIds()?.filter((pid) =>
    openFiles(pid).some(({ descriptor, target }) => target.includes(name) && leadsTo(descriptor, file)),
  )
}

/** Tells the folders that a process works in or watches for changes. */
export function foldersInUse(pid: number): (folder: string) => boolean {
  const watches = openFiles(pid)
    .filter(({ target }) => target === 'anon_inode:inotify')
    .map(({ descriptor }) => inspect(() => fs.readFileSync(descriptor.replace('/fd/', '/fdinfo/'), 'utf8')))
    .join('')
  return (folder) => {
    const stats = inspect(() => fs.statSync(folder))
    if (!stats) return false
    return leadsTo(`/proc/${pid}/cwd`, stats) || watches.includes(` ino:${stats.ino.toString(16)} `)
  }
}
