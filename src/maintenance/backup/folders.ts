// Which folder here stands for a session's folder on another machine.

import { join, relative } from 'node:path'
import { readProjects } from '../../opencode/projects/projects.ts'
import type { Store } from '../../opencode/store.ts'
import type { Content } from '../../state/backup/catalogue.ts'
import { homeDir, isFolder, isWithin } from '../../support/paths.ts'

export type Origin = Pick<Content, 'directory' | 'project' | 'root' | 'home'>

/** By the user's own map, then by repository, then by home folder. */
export function folderMatcher(store: Store, map: Record<string, string>): (origin: Origin) => string {
  const projects = readProjects(store)
  const rules = Object.entries(map).sort(([a], [b]) => b.length - a.length)
  return ({ directory, project, root, home }) => {
    const moved = (from: string, to: string): string => join(to, relative(from, directory))
    const rule = rules.find(([from]) => isWithin(directory, from))
    if (rule) return moved(...rule)

    const atHome = home !== '' && isWithin(directory, home) ? moved(home, homeDir()) : directory
    const known = projects.get(project)
    const clones = known?.versioned && isWithin(directory, root) ? known.checkouts.filter(isFolder) : []
    const places = clones.map((clone) => moved(root, clone))
    const clone = places.includes(atHome) ? atHome : places[0]
    return clone ?? (isFolder(atHome) || !isFolder(directory) ? atHome : directory)
  }
}
