import { fieldIn, parseSize, type SystemFiles } from './system-files.ts'

export interface Cpu {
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

export function readCpu(files: SystemFiles): Cpu {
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
