import { isDamage } from '../../sqlite/soundness.ts'
import { fs } from '../../support/builtins.ts'
import { openStore } from '../store.ts'
import { damagedStores } from './reading.ts'

/** By path, the file that the store was when last asked about. */
const inodes = new Map<string, number>()

/** Whether this thread has met damaged pages in the store. It looks for none itself, which would mean reading it all. */
export function metDamage({ db }: { db: string }): boolean {
  try {
    const store = openStore(db)
    store.close()
    const { ino } = fs.statSync(store.path)
    // A repair puts a new file in the place of the damaged one.
    if ((inodes.get(store.path) ?? ino) !== ino) damagedStores.delete(store.path)
    inodes.set(store.path, ino)
    return damagedStores.has(store.path)
  } catch (error) {
    return isDamage(error)
  }
}
