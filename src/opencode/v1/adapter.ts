import { text } from '../../support/narrow.ts'
import { isOlder } from '../../support/text.ts'
import type { Adapter } from '../adapter.ts'
import { reader } from './reader.ts'
import { status } from './status.ts'
import { tables } from './tables.ts'

const FIRST_TO_NAME_BY_REMOTE = '1.15.13'

export const v1: Adapter = {
  tables,
  reader,
  exporter: async (store) => (await import('./exporter.ts')).exporter(store),
  connect: async (...to) => (await import('./api.ts')).connect(...to),
  status,
  ownServerFlags: [],
  marksTurnsByReply: true,
  knowsMercurial: false,
  recordsMainCheckout: false,
  namesByRemote(db, schema) {
    const release = `SELECT ${schema.columnOrNull('session', 'version')} FROM session ORDER BY time_created DESC LIMIT 1`
    return schema.has('project_directory') || !isOlder(text(db.value(release)), FIRST_TO_NAME_BY_REMOTE)
  },
  folderProject: () => ({ id: 'global', root: '/' }),
}
