// A fact that cannot be read is left out. Serial numbers and UUIDs are never read.
import { type Cpu, readCpu } from './cpu.ts'
import { type Drive, driveOf, readMounts } from './drives.ts'
import { fieldIn, parseSize, SystemFiles } from './system-files.ts'
import { readUsbDevices, type UsbDevice } from './usb.ts'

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
