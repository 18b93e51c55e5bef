// What becomes of each tree that another store has written to the folder.

import { type Find, findStranded, type Source } from '../../changes/incoming/find.ts'
import type { Redactions } from '../../opencode/redaction/redactor.ts'
import { asCopy, copiedId } from '../../opencode/rows/as-copy.ts'
import { kinOf, withTitle } from '../../opencode/rows/kin.ts'
import type { TableRow } from '../../opencode/rows/transfer.ts'
import { hasSession, requireSession } from '../../opencode/sessions/lookup.ts'
import { sessionIds } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import { type Catalogue, isHeld } from '../../state/backup/catalogue.ts'
import type { Synced } from '../../state/marks.ts'
import { UNWATCHED } from '../../support/task.ts'
import { loadIfReadable, loadVersions } from '../backup/load.ts'
import { type Match, matchTree, type Tree } from '../backup/match.ts'
import { PackReader } from '../backup/packs.ts'

export interface Decision extends Match {
  tree: Tree
  /** It comes in beside a session that has gone another way here. */
  isCopy: boolean
}

/** What this store has, and has had. */
export interface Here {
  store: Store
  own: Catalogue
  synced: Synced[]
  /** The sessions that our own commands have deleted or recovered. */
  seen: ReadonlySet<string>
  redactions: Redactions
  /** It is an older copy of the store that wrote `own`, and is to catch up with that too. */
  isPutBack: boolean
}

const COPY_LABEL = / \(continued on \w*\)$/

export class Decider {
  readonly #store: Store
  readonly #own: Catalogue
  readonly #redactions: Redactions
  readonly #wasHere: Set<string>
  /** By kin, the sessions that are here, and those that were. */
  #kin: Map<string, string[]> | undefined

  constructor({ store, own, synced, seen, redactions, isPutBack }: Here) {
    this.#redactions = redactions
    this.#store = store
    this.#own = own
    const had = [...own.versions.keys(), ...synced.map(({ session }) => session)]
    const known = [...(isPutBack ? had.filter((id) => !isHeld(own.latest(id))) : had), ...seen]
    const takenOut = synced.flatMap(({ session, state }) => (state === 'taken out' ? session : []))
    this.#wasHere = new Set(known).difference(new Set(takenOut))
  }

  /**
   * `last` is the session that the tree was last found to be. Undefined means that it was deleted here.
   * The caller closes the source. It throws `UnreadablePack`.
   */
  decide(tree: Tree, last: string | undefined, machine: string, from: string): Decision | undefined {
    const { root, members, reader } = tree
    const candidates = [...new Set([last ?? root.id, root.id, ...this.#kinOf(root.kin)])]
    const living = candidates.filter((id) => hasSession(this.#store, id))
    const deleted = candidates.filter(this.#isDeleted)
    if (living.length === 0 && deleted.length > 0) return undefined

    const loaded = loadVersions(reader, members, from)
    let isHandedOver = false
    try {
      const match = this.#bestMatch(tree, loaded, living)
      if (match) return { ...match, tree, isCopy: false }
      if (deleted.some((id) => id === last || id === root.id || this.#wasVersionOf(tree, loaded, id))) return undefined
      if (living.includes(root.id)) return this.#asCopy(tree, loaded, machine)
      isHandedOver = true
      return { ...this.#whole(loaded), tree, ids: new Map(), isCopy: false }
    } finally {
      if (!isHandedOver) loaded.close()
    }
  }

  noteArrival(kin: string, id: string): void {
    const others = this.#kinOf(kin)
    this.#kin?.set(kin, [...others, id])
  }

  readonly #isDeleted = (id: string): boolean => this.#wasHere.has(id) && !hasSession(this.#store, id)

  #kinOf(kin: string): string[] {
    if (!this.#kin) {
      const kins = new Map([...this.#own.versions.keys()].map((id) => [id, this.#own.latest(id)?.kin ?? id]))
      for (const id of sessionIds(this.#store)) kins.set(id, kinOf(this.#store, id))
      this.#kin = Map.groupBy(kins.keys(), (id) => kins.get(id) ?? id)
    }
    return this.#kin.get(kin) ?? []
  }

  /** One that has it all, or else the first that it extends. */
  #bestMatch(tree: Tree, loaded: Store, living: string[]): Match | undefined {
    const matches = living.flatMap((id) => matchTree(tree, loaded, this.#store, id, this.#isDeleted) ?? [])
    const best = matches.find(({ finds }) => finds.length === 0) ?? matches[0]
    for (const match of matches) if (match !== best) match.source.store.close()
    return best
  }

  /** Whether the tree went the same way as a session that was deleted here, as far as our backup of that tells. */
  #wasVersionOf(tree: Tree, loaded: Store, id: string): boolean {
    const version = this.#own.versions.get(id)?.findLast(isHeld)
    if (!version) return false
    const former = loadIfReadable(new PackReader(this.#own.path), version, '')
    if (!former) return false
    try {
      const match = matchTree(tree, loaded, former, id)
      match?.source.store.close()
      return match !== undefined
    } finally {
      former.close()
    }
  }

  #whole(store: Store): { source: Source; finds: Find[] } {
    const source: Source = { store, kind: 'backup', named: true }
    const search = { target: this.#store, sources: [source], ignoresCopies: true, task: UNWATCHED, notes: [] }
    return { source, finds: findStranded(search) }
  }

  /** Its title says where it is from, and reaches that machine as any new title does, so both end with the same two. */
  #asCopy(tree: Tree, loaded: Store, machine: string): Decision {
    const { root, reader } = tree
    const { title, label } = requireSession(loaded, root.id)
    const members = tree.members.map(({ id }) => id)
    let seed = `${machine}:${root.time}`
    while (hasSession(this.#store, copiedId(root.id, seed))) seed += '+'
    const shown = this.#redactions.for(root.id).text(title ?? label)
    const named = `${shown.replace(COPY_LABEL, '')} (continued on ${machine})`
    const copied = (rows: Iterable<TableRow>): Iterable<TableRow> =>
      withTitle(
        asCopy(this.#redactions.rows(rows), loaded, this.#store, { id: root.id, members, title: '' }, seed),
        copiedId(root.id, seed),
        named,
      )
    const copy = loadVersions(reader, tree.members, loaded.path, copied)
    return { ...this.#whole(copy), tree, ids: new Map(members.map((id) => [id, copiedId(id, seed)])), isCopy: true }
  }
}
