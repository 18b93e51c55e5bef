// What a tool call must be allowed before it runs. Neither host asks on a plugin's behalf.
import type { Caller, ToolContext } from './call.ts'
import { type Arguments, fullName, type ToolName } from './definitions.ts'
import type { Extent } from './tools/access.ts'
import type { Reading } from './tools/reply.ts'
import { runJob } from './work.ts'

const CHANGING: ToolName[] = ['archive', 'unarchive', 'tag']
const OWN_PROJECT: Extent = { ids: [] }

const ofScope = ({ scope, directory }: { scope?: string; directory?: string }): Extent =>
  scope === 'all' ? { within: directory } : OWN_PROJECT

const EXTENTS: { [Name in ToolName]: (args: Arguments<Name>) => Extent } = {
  list_sessions: ofScope,
  list_archived: ofScope,
  archive: ({ session_ids: ids }) => ({ ids }),
  unarchive: ({ session_ids: ids }) => ({ ids }),
  tag: ({ session_ids: ids }) => ({ ids }),
  read_transcript({ session_id, around, search = '', scope }) {
    if (around !== undefined) return { ids: session_id === undefined ? [around] : [around, session_id] }
    if (session_id !== undefined) return { ids: [session_id] }
    return scope !== 'all' && search.trim().startsWith('ses_') ? { ids: [search.trim()] } : ofScope({ scope })
  },
  search: ({ session_id, scope }) => (session_id === undefined ? ofScope({ scope }) : { ids: [session_id] }),
  blame: ({ path, scope }) => ({ ...ofScope({ scope }), file: path }),
  read_session: ({ session_id }) => ({ ids: [session_id] }),
  inspect: ({ session_id }) => ({ ids: [session_id] }),
  get_part: ({ id }) => ({ ids: [id] }),
  usage: ofScope,
  health: ofScope,
}

/** Gives a reading's text, once the host has allowed any folder of it that the call did not foresee. */
export type Release = (reading: Reading | Promise<Reading>) => Promise<string>

/** Throws the host's own error if it refuses. */
export async function authorise<Name extends ToolName>(
  name: Name,
  args: Arguments<Name>,
  caller: Caller,
  call: ToolContext,
): Promise<Release> {
  await call.permit(fullName(name), ['*'])
  // Both hosts make an agent read-only, as Plan is, by denying it `edit`.
  if (CHANGING.includes(name)) await call.permit('edit', [caller.store])

  const allowed = new Set<string>()
  async function permitFolders(folders: string[]): Promise<void> {
    const patterns = folders.filter((folder) => !allowed.has(folder)).map((folder) => `${folder.replace(/\/$/, '')}/*`)
    if (patterns.length > 0) await call.permit('external_directory', patterns)
    for (const folder of folders) allowed.add(folder)
  }

  const extent = EXTENTS[name](args)
  if (extent !== OWN_PROJECT) await permitFolders(await runJob('foldersToAsk', { caller, extent }))
  return async (reading) => {
    const { text, foreignFolders } = await reading
    await permitFolders(foreignFolders)
    return text
  }
}
