import type { Adapter } from '../adapter.ts'
import { folderProjectId } from '../projects/projects.ts'
import { reader } from './reader.ts'
import { status } from './status.ts'
import { tables } from './tables.ts'

export const v2: Adapter = {
  tables,
  reader,
  exporter: async (store) => (await import('./exporter.ts')).exporter(store),
  connect: async (...to) => (await import('./api.ts')).connect(...to),
  status,
  ownServerFlags: ['--standalone'],
  marksTurnsByReply: false,
  knowsMercurial: true,
  recordsMainCheckout: true,
  namesByRemote: () => true,
  folderProject: (directory) => ({ id: folderProjectId(directory), root: directory }),
}
