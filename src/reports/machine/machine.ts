// A fact that cannot be read is left out. Serial numbers and UUIDs are never read.
import { type Drive, driveOf, readMounts, readUsbDevices, type UsbDevice } from './drives.ts'
import { fieldIn, parseSize, SystemFiles } from './system-files.ts'

export interface Machine {
  vendor?: string
  model?: string
  chassis?: string
  bios?: string
  cpu: Cpu
  memory: { totalBytes?: number; availableBytes?: number }
  swap: { totalBytes?: number; freeBytes?: number }
  /** Where the store is. */
  disk?: Drive
  usb: UsbDevice[]
}

/** SMBIOS chassis types. */
const CHASSIS: Record<string, number[]> = {
  Desktop: [3, 4, 5, 15, 24],
  Tower: [6, 7],
  Laptop: [8, 9, 10, 14],
  Handheld: [11],
  'All-in-one': [13],
  'Mini PC': [16, 34, 35, 36],
  Server: [17, 23, 25, 28, 29],
  Tablet: [30],
  Convertible: [31],
  Detachable: [32],
}

/** What makers leave in the fields that they did not fill in. */
const PLACEHOLDER =
  /^(to be filled|default string|system (manufacturer|product name|version)|not (specified|applicable)|none$|o\.e\.m)/i

/** `root` is the folder that holds `sys` and `proc`. */
export function readMachine(storePath: string, root = '/'): Machine {
  const files = new SystemFiles(root)
  const dmi = (name: string): string | undefined => {
    const value = files.text(`/sys/class/dmi/id/${name}`)
    return value && !PLACEHOLDER.test(value) ? value : undefined
  }
  const joined = (...names: string[]): string | undefined =>
    names.flatMap((name) => dmi(name) ?? []).join(' ') || undefined
  const meminfo = files.text('/proc/meminfo')
  const memory = (name: string): number | undefined => parseSize(fieldIn(meminfo, name))
  const chassisType = Number(dmi('chassis_type'))
  const vendor = dmi('sys_vendor')
  // Lenovo keeps the name that people know in the version, and a type number in the name.
  const model = vendor === 'LENOVO' ? joined('product_version', 'product_name') : dmi('product_name')
  const mounts = readMounts(files)

  return {
    vendor,
    model: model ?? files.text('/sys/firmware/devicetree/base/model'),
    chassis: Object.keys(CHASSIS).find((name) => CHASSIS[name]?.includes(chassisType)),
    bios: joined('bios_vendor', 'bios_version', 'bios_date'),
    cpu: readCpu(files),
    memory: { totalBytes: memory('MemTotal'), availableBytes: memory('MemAvailable') },
    swap: { totalBytes: memory('SwapTotal'), freeBytes: memory('SwapFree') },
    disk: driveOf(files, mounts, storePath),
    usb: readUsbDevices(files, mounts),
  }
}

interface Cpu {
  model?: string
  cores?: number
  threads?: number
  mhz?: number
  maxMhz?: number
  /** Each level's size over all cores. */
  caches: { name: string; bytes: number }[]
}

const CPUS = '/sys/devices/system/cpu'
const CACHE_SUFFIXES: Record<string, string> = { Data: 'd', Instruction: 'i' }

function readCpu(files: SystemFiles): Cpu {
  const info = files.text('/proc/cpuinfo')
  const processors = (info ?? '').split(/\n\s*\n/).filter((block) => fieldIn(block, 'processor'))
  const folders = files
    .names(CPUS)
    .filter((name) => /^cpu\d+$/.test(name))
    .map((name) => `${CPUS}/${name}`)
  const fastestKhz = Math.max(0, ...folders.map((cpu) => files.number(`${cpu}/cpufreq/cpuinfo_max_freq`) ?? 0))
  return {
    model: fieldIn(info, 'model name') ?? fieldIn(info, 'Hardware'),
    cores: countCores(files, folders, processors),
    threads: processors.length || folders.length || undefined,
    mhz: Math.round(Number(fieldIn(info, 'cpu MHz'))) || undefined,
    maxMhz: Math.round(fastestKhz / 1000) || undefined,
    caches: readCaches(files, folders),
  }
}

/** Threads of one core have the same siblings. Core ids will not do alone: each package counts from 0. */
function countCores(files: SystemFiles, folders: string[], processors: string[]): number | undefined {
  const siblings = folders.flatMap((cpu) => files.text(`${cpu}/topology/thread_siblings_list`) ?? [])
  const placed = processors
    .filter((block) => fieldIn(block, 'core id'))
    .map((block) => `${fieldIn(block, 'physical id')}:${fieldIn(block, 'core id')}`)
  return new Set(siblings).size || new Set(placed).size || undefined
}

function readCaches(files: SystemFiles, cpus: string[]): Cpu['caches'] {
  const seen = new Set<string>()
  const sizes = new Map<string, number>()
  for (const cpu of cpus) {
    for (const index of files.names(`${cpu}/cache`).filter((name) => name.startsWith('index'))) {
      const read = (name: string): string | undefined => files.text(`${cpu}/cache/${index}/${name}`)
      const instance = `${index}:${read('shared_cpu_list') ?? cpu}`
      if (seen.has(instance)) continue
      seen.add(instance)
      const [level, bytes] = [read('level'), parseSize(read('size'))]
      const name = `L${level}${CACHE_SUFFIXES[read('type') ?? ''] ?? ''}`
      if (level && bytes) sizes.set(name, (sizes.get(name) ?? 0) + bytes)
    }
  }
  return Array.from(sizes, ([name, bytes]) => ({ name, bytes }))
}

export interface HostProcess {
  pid: number
  program?: string
  directory?: string
  memoryBytes?: number
}

/** Without its arguments, which can hold a prompt or a password. */
export function readProcess(pid: number): HostProcess {
  const files = new SystemFiles()
  return {
    pid,
    program: files.text(`/proc/${pid}/comm`),
    directory: files.target(`/proc/${pid}/cwd`),
    memoryBytes: parseSize(fieldIn(files.text(`/proc/${pid}/status`), 'VmRSS')),
  }
}
