import { formatBytes, plural } from '../../support/format.ts'
import { facts, section, table } from '../document/blocks.ts'
import type { Section } from '../document/document.ts'
import type { UsbDevice } from './drives.ts'
import type { Machine } from './machine.ts'

const listed = (...parts: (string | number | false | undefined)[]): string => parts.filter(Boolean).join(', ')

/** Memory is sold in powers of two. */
function memorySize(bytes: number): string {
  const power = Math.min(3, Math.max(1, Math.floor(Math.log2(bytes) / 10)))
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${'KMG'[power - 1]}iB`
}

const clock = (mhz: number): string => `${(mhz / 1000).toFixed(2)} GHz`

function capacity(total: number | undefined, spare: number | undefined, word: string): string | undefined {
  if (total === undefined) return undefined
  return total === 0 ? 'none' : listed(memorySize(total), spare !== undefined && `${memorySize(spare)} ${word}`)
}

function usbSpeed({ mbps, version = 0 }: UsbDevice): string {
  if (!mbps) return ''
  if (mbps >= 1000) return `${mbps / 1000} Gbps`
  return version >= 3 ? `${mbps} Mbps (a USB 3 device at USB 2 speed)` : `${mbps} Mbps`
}

export function machineSections({ vendor, model, chassis, bios, cpu, memory, swap, disk, usb }: Machine): Section[] {
  const drive = listed(disk?.model, disk?.kind, disk?.bytes && formatBytes(disk.bytes), disk?.device)
  return [
    section('Machine', [
      facts({
        Vendor: vendor,
        Model: model,
        Chassis: chassis,
        BIOS: bios,
        CPU: cpu.model,
        Cores: listed(cpu.cores && plural(cpu.cores, 'physical core'), cpu.threads && plural(cpu.threads, 'thread')),
        Clock: listed(cpu.mhz && clock(cpu.mhz), cpu.maxMhz && `up to ${clock(cpu.maxMhz)}`),
        Cache: listed(...cpu.caches.map(({ name, bytes }) => `${name} ${memorySize(bytes)}`)),
        Memory: capacity(memory.totalBytes, memory.availableBytes, 'available'),
        Swap: capacity(swap.totalBytes, swap.freeBytes, 'free'),
        'Disk of the store': drive,
        'File system': disk && `${disk.filesystem} at ${disk.mountPoint}`,
      }),
    ]),
    section(
      'USB devices',
      [
        table(
          ['Port', 'Device', 'Speed', 'Mounted at'],
          usb.map((one) => [one.port, one.name, usbSpeed(one), one.mountPoints.join(', ')]),
        ),
      ],
      plural(usb.length, 'device'),
    ),
  ]
}
