import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { document } from '../../src/reports/document/blocks.ts'
import { renderText } from '../../src/reports/document/text.ts'
import { readMachine } from '../../src/reports/machine/machine.ts'
import { machineSections } from '../../src/reports/machine/sections.ts'
import { home } from '../support/home.ts'

const STORE = '/home/ada/.local/share/opencode/opencode.db'

function machineOf(files: Record<string, string>, links: Record<string, string> = {}) {
  const root = join(home(), 'root')
  const placed = (path) => {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    return join(root, path)
  }
  for (const [path, content] of Object.entries(files)) writeFileSync(placed(path), `${content}\n`)
  for (const [path, target] of Object.entries(links)) symlinkSync(join(root, target), placed(path))
  const machine = readMachine(STORE, root)
  return { machine, text: renderText(document('Report', machineSections(machine))) }
}

const under = (folder, files): Record<string, string> =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${folder}/${name}`, String(content)]))

const cpuinfo = (places) =>
  places
    .map(
      ([socket, core], index) =>
        `processor\t: ${index}\nmodel name\t: Core i5-6300U\ncpu MHz\t\t: 799.9\nphysical id\t: ${socket}\ncore id\t\t: ${core}\n`,
    )
    .join('\n')

function laptop() {
  const hub = 'sys/devices/pci0/usb1/1-2'
  const stick = `${hub}/1-2.1/1-2.1:1.0/host2/block/sdb`
  const nvme = 'sys/devices/pci0/nvme/nvme0n1'
  const threads = [0, 1, 2, 3].map((cpu) => {
    const siblings = cpu % 2 ? '1,3' : '0,2'
    return under(`sys/devices/system/cpu/cpu${cpu}`, {
      'topology/thread_siblings_list': siblings,
      'cpufreq/cpuinfo_max_freq': 3000000,
      ...under('cache/index0', { level: 1, type: 'Data', size: '32K', shared_cpu_list: siblings }),
      ...under('cache/index3', { level: 3, type: 'Unified', size: '3072K', shared_cpu_list: '0-3' }),
    })
  })
  const files = {
    ...under('sys/class/dmi/id', {
      sys_vendor: 'LENOVO',
      product_name: '20F6',
      product_version: 'ThinkPad X260',
      chassis_type: 10,
      bios_vendor: 'LENOVO',
      bios_version: 'R02ET71W',
      bios_date: '05/08/2019',
      product_serial: 'SECRET-1',
      product_uuid: 'SECRET-2',
    }),
    ...Object.assign({}, ...threads),
    'proc/cpuinfo': cpuinfo([
      [0, 0],
      [0, 1],
      [0, 0],
      [0, 1],
    ]),
    'proc/meminfo': 'MemTotal: 8388608 kB\nMemAvailable: 4194304 kB\nSwapTotal: 2097152 kB\nSwapFree: 1048576 kB',
    'proc/self/mountinfo': [
      '30 1 0:27 /@ / rw shared:1 - btrfs /dev/mapper/luks-SECRET-3 rw',
      '31 30 0:27 /@home /home rw shared:2 - btrfs /dev/mapper/luks-SECRET-3 rw',
      '32 30 8:17 / /run/media/ada/My\\040Stick rw - exfat /dev/sdb1 rw',
      '33 30 8:18 / /run/media/ada/0f3a9c52-77aa-4bde-9c01-5e2d8f6a1b34 rw - ext4 /dev/sdb2 rw',
    ].join('\n'),
    ...under('sys/devices/virtual/dm-0', { 'dm/name': 'luks-SECRET-3', 'slaves/nvme0n1p2': '' }),
    ...under(nvme, {
      size: 1000215216,
      'device/model': 'Samsung SSD 970  ',
      'device/serial': 'SECRET-4',
      'nvme0n1p2/partition': 2,
    }),
    ...under(hub, { product: 'USB2.0 Hub', speed: 480, version: ' 2.00' }),
    ...under(`${hub}/1-2.1`, {
      manufacturer: 'SanDisk',
      product: 'Ultra',
      speed: 480,
      version: ' 3.20',
      serial: 'SECRET-5',
    }),
    ...under(stick, { 'sdb1/partition': 1, 'sdb2/partition': 2 }),
    'sys/devices/pci0/usb1/speed': '480',
  }
  const links = {
    ...under('sys/class/block', {
      'dm-0': 'sys/devices/virtual/dm-0',
      nvme0n1p2: `${nvme}/nvme0n1p2`,
      sdb1: `${stick}/sdb1`,
      sdb2: `${stick}/sdb2`,
    }),
    ...under('sys/bus/usb/devices', {
      usb1: dirname(hub),
      '1-2': hub,
      '1-2.1': `${hub}/1-2.1`,
      '1-2.1:1.0': `${hub}/1-2.1/1-2.1:1.0`,
    }),
  }
  return machineOf(files, links)
}

test('a 2-core, 4-thread laptop with an encrypted disk, and a USB 3 drive on a 480 Mbps port', () => {
  const { machine, text } = laptop()
  expect(text.split('\n').slice(2)).toEqual([
    'Machine',
    '  Vendor             LENOVO',
    '  Model              ThinkPad X260 20F6',
    '  Chassis            Laptop',
    '  BIOS               LENOVO R02ET71W 05/08/2019',
    '  CPU                Core i5-6300U',
    '  Cores              2 physical cores, 4 threads',
    '  Clock              0.80 GHz, up to 3.00 GHz',
    '  Cache              L1d 64 KiB, L3 3 MiB',
    '  Memory             8 GiB, 4 GiB available',
    '  Swap               2 GiB, 1 GiB free',
    '  Disk of the store  Samsung SSD 970, NVMe SSD, 512 GB, nvme0n1',
    '  File system        btrfs at /home',
    '',
    'USB devices (2 devices)',
    '  Port   Device         Speed                                     Mounted at',
    '  1-2    USB2.0 Hub     480 Mbps',
    '  1-2.1  SanDisk Ultra  480 Mbps (a USB 3 device at USB 2 speed)  /run/media/ada/My Stick, /run/media/ada/…',
  ])
  expect(JSON.stringify(machine)).not.toMatch(/SECRET|0f3a9c52/)
})

test("two sockets whose core ids repeat, and a maker's placeholders", () => {
  const { machine, text } = machineOf({
    'proc/cpuinfo': cpuinfo([
      [0, 0],
      [0, 1],
      [1, 0],
      [1, 1],
    ]),
    ...under('sys/class/dmi/id', {
      sys_vendor: 'To Be Filled By O.E.M.',
      product_name: 'Default string',
      chassis_type: 23,
    }),
  })
  expect(machine).toMatchObject({
    vendor: undefined,
    model: undefined,
    chassis: 'Server',
    cpu: { cores: 4, threads: 4 },
  })
  expect(text).not.toMatch(/Vendor|Memory|USB|undefined|NaN/)
})

test('where nothing can be read, nothing is said', () => {
  expect(machineOf({}).text).toBe('Report')
})
