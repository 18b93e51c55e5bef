// Mounts, the drives under them, and USB devices.
import { basename, dirname } from 'node:path'
import { isWithin } from '../../support/paths.ts'
import type { SystemFiles } from './system-files.ts'

export interface Mount {
  point: string
  filesystem: string
  /** The folders under /sys of the physical drives that hold it. */
  drives: string[]
}

const BLOCK = '/sys/class/block'
const SECTOR = 512

export function readMounts(files: SystemFiles): Mount[] {
  const unescaped = (field: string): string =>
    field.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)))
  return (files.text('/proc/self/mountinfo') ?? '').split('\n').flatMap((line) => {
    const [mount = '', origin = ''] = line.split(' - ')
    const [, , numbers, , point] = mount.split(' ')
    const [filesystem = '', source = ''] = origin.split(' ')
    if (!point) return []
    const device = source.startsWith('/dev/') ? blockDevice(files, unescaped(source), numbers) : undefined
    return [{ point: unescaped(point), filesystem, drives: device ? drivesUnder(files, device) : [] }]
  })
}

/** By name first, since btrfs gives its mounts device numbers of their own. */
function blockDevice(files: SystemFiles, source: string, numbers = ''): string | undefined {
  const name = basename(source)
  const mapped = source.startsWith('/dev/mapper/')
    ? files.names(BLOCK).find((device) => device.startsWith('dm-') && files.text(`${BLOCK}/${device}/dm/name`) === name)
    : undefined
  return files.target(`${BLOCK}/${mapped ?? name}`) ?? files.target(`/sys/dev/block/${numbers}`)
}

/** Looks through encryption, volume groups, RAID and partitions. */
function drivesUnder(files: SystemFiles, device: string): string[] {
  const below = files.names(`${device}/slaves`).flatMap((name) => files.target(`${BLOCK}/${name}`) ?? [])
  if (below.length > 0) return below.flatMap((part) => drivesUnder(files, part))
  return [files.text(`${device}/partition`) ? dirname(device) : device]
}

/** Desktops mount a drive without a label under its UUID or its volume's serial number. */
const VOLUME_ID =
  /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=\/)(?:[0-9a-f]{4}-[0-9a-f]{4}|[0-9a-f]{16})(?=\/|$)/gi

function shownPoint({ point }: Mount): string {
  return point.replace(VOLUME_ID, '…')
}

export interface Drive {
  mountPoint: string
  filesystem: string
  device?: string
  model?: string
  bytes?: number
  kind?: 'NVMe SSD' | 'SSD' | 'hard disk' | 'virtual disk'
}

/** The drive that holds a file. */
export function driveOf(files: SystemFiles, mounts: Mount[], path: string): Drive | undefined {
  // A later mount hides an earlier one at the same place.
  const mount = mounts
    .filter(({ point }) => isWithin(path, point))
    .sort((a, b) => a.point.length - b.point.length)
    .at(-1)
  if (!mount) return undefined
  const mounted = { mountPoint: shownPoint(mount), filesystem: mount.filesystem }
  const [drive] = mount.drives
  if (!drive) return mounted
  return {
    ...mounted,
    device: basename(drive),
    model: files.text(`${drive}/device/model`),
    bytes: (files.number(`${drive}/size`) ?? 0) * SECTOR || undefined,
    kind: kindOf(basename(drive), files.text(`${drive}/queue/rotational`)),
  }
}

function kindOf(device: string, rotational: string | undefined): Drive['kind'] {
  if (/^x?vd/.test(device)) return 'virtual disk'
  if (device.startsWith('nvme')) return 'NVMe SSD'
  if (rotational === undefined) return undefined
  return rotational === '0' ? 'SSD' : 'hard disk'
}

export interface UsbDevice {
  /** The bus and the ports on the way to it, such as `1-2.3`. */
  port: string
  name: string
  /** What it and its port agreed on, which may be less than it can do. */
  mbps?: number
  /** The USB release that it claims. */
  version?: number
  mountPoints: string[]
}

const DEVICES = '/sys/bus/usb/devices'
/** The other entries are controllers and the interfaces of devices. */
const PORT = /^\d+-[\d.]+$/

export function readUsbDevices(files: SystemFiles, mounts: Mount[]): UsbDevice[] {
  // The last port on the way to a drive is its own; those before it are hubs.
  const portOf = (drive: string): string | undefined => drive.split('/').findLast((step) => PORT.test(step))
  return files
    .names(DEVICES)
    .filter((port) => PORT.test(port))
    .map((port) => {
      const read = (name: string): string | undefined => files.text(`${DEVICES}/${port}/${name}`)
      const [maker = '', product = ''] = [read('manufacturer'), read('product')]
      const named = product.startsWith(maker) ? product : `${maker} ${product}`.trim()
      const mounted = mounts.filter(({ drives }) => drives.some((drive) => portOf(drive) === port))
      return {
        port,
        name: named || ['Device', read('idVendor'), read('idProduct')].filter(Boolean).join(' '),
        mbps: files.number(`${DEVICES}/${port}/speed`),
        version: files.number(`${DEVICES}/${port}/version`),
        mountPoints: [...new Set(mounted.map(shownPoint))],
      }
    })
}
