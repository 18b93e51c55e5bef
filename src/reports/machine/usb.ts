import { type Mount, shownPoint } from './drives.ts'
import type { SystemFiles } from './system-files.ts'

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
