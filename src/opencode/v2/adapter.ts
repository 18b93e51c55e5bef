import type { Adapter } from '../adapter.ts'
import { folderProjectId } from '../projects/projects.ts'
import { connect } from './api.ts'
import { exporter } from './exporter.ts'
import { reader } from './reader.ts'
import { tables } from './tables.ts'

export const v2: Adapter = {
  tables,
  reader,
  exporter,
  connect,
  ownServerFlags: ['--standalone'],
  knowsMercurial: true,
  recordsMainCheckout: true,
  namesByRemote: () => true,
  folderProject: (directory) => ({ id: folderProjectId(directory), root: directory }),
}
