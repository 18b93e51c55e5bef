// The rows that time `opencode-session`, each as a whole process.
import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { cliJson } from '../../support/cli.ts'
import type { Bench } from '../bench.ts'
import { median, ONCE, type ProcessOptions } from '../measure.ts'
import { sampleQueries } from '../queries.ts'
import { atMost, faster, shareOfStore, underMb } from '../targets.ts'

export async function list(bench: Bench) {
  if (bench.size === '20GB') return bench.report('CLI list', bench.time([]), [bench.starts(5, 5)])
  await using host = await bench.host()
  // In turns, since the machine's speed drifts by more than the margin between the two.
  const rounds = Array.from({ length: host.generation === 'v2' ? 21 : 5 }, (_, round) => {
    const options = { runs: 1, warmUps: round === 0 ? 1 : 0 }
    const theirs = bench.timeHost(host, ['session', 'list', '--max-count', '30'], options)
    return { theirs: theirs.ms, ours: bench.time([], options).ms }
  })
  const baseline = { name: '`opencode session list`', ms: median(rounds.map(({ theirs }) => theirs)) }
  bench.report('CLI list', { ms: median(rounds.map(({ ours }) => ours)) }, [faster(2, baseline)])
}

export function commands(bench: Bench) {
  const id = bench.store.typical
  const row = (work: string, args: string[], options?: ProcessOptions) =>
    bench.report(work, bench.time(args, options), [bench.starts(5, 15)])
  const first = (...args: string[]) => ({ before: () => bench.time(args, ONCE) })

  row('Show', [id])
  bench.time(['archive', id], ONCE)
  row('Archive', ['archive', id], first('undo'))
  bench.time(['undo'], ONCE)
  row('Undo', ['undo'], first('archive', id))
  row('Status', ['status'])
  for (const sort of ['created', 'name', 'size', 'cost']) row(`List by ${sort}`, ['--sort', sort])
  const file = changedFile(bench)
  row('Blame of a file', ['blame', file], { before: () => bench.write() })
  row('Blame of a line', ['blame', `${file}:1`], { before: () => bench.write() })
  rmSync(file)
  row('`usage` again', ['usage'], { before: () => bench.write() })
}

/** Of the files that a recent session changed, the median by how often it was changed, as its last change left it. */
function changedFile({ store }: Bench): string {
  const blames = Iterator.from(cliJson('--db', store.file))
    .map(({ id }) => cliJson('stats', id, '--db', store.file).files.filter(({ changes }) => changes > 0))
    .find((files) => files.length >= 3)
    .slice(0, 9)
    .map(({ path }) => cliJson('blame', path, '-n', '10000', '--db', store.file))
    .sort((a, b) => a.changes.length - b.changes.length)
  const { path, changes } = blames[blames.length >> 1]
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, changes[0].diff.match(/(?<=^\+)(?!\+\+ ).*\n?/gm).join(''))
  return path
}

export function search(bench: Bench) {
  const parsing = bench.parsing()
  const index = bench.index()
  const { words, sentences } = sampleQueries(bench.store)
  bench.time(['-s', words[0]!], ONCE)
  for (const [kind, queries] of Object.entries({ word: words, sentence: sentences })) {
    const times = queries.map(
      (query) => bench.time(['-s', query], { runs: 3, warmUps: 0, before: () => bench.write() }).ms,
    )
    bench.report(`Search for a ${kind}, median`, { ms: median(times) }, [bench.starts(4, 6)])
    bench.report(`Search for a ${kind}, worst`, { ms: Math.max(...times) }, [bench.starts(10, 25)])
  }
  bench.report('First index', index, [
    atMost(4, parsing),
    shareOfStore(15, index.bytes / statSync(bench.store.file).size),
  ])
}

export async function saving(bench: Bench) {
  const id = bench.store.largest!
  await using host = await bench.host()
  const words = host.generation === 'v2' ? ['session', 'export', id] : ['export', id]
  const baseline = { name: "OpenCode's export", ...bench.timeHost(host, words, { runs: 3, warmUps: 0 }) }
  await host.stop()

  const out = join(bench.scratch, 'out')
  const options = { runs: 3, memory: true, before: () => rmSync(out, { recursive: true, force: true }) }
  const ours = (command: string) => bench.time([command, id, '--out', out], options)
  bench.report('Export of the largest session', ours('export'), [faster(5, baseline), underMb(150)])
  bench.report('Transcript of the largest session', ours('transcript'), [faster(2, baseline), underMb(150)])
}

export async function reports(bench: Bench) {
  await using host = await bench.host()
  const words = host.generation === 'v2' ? ['stats', '--all', '--full'] : ['stats', '--models']
  bench.warm()
  const baseline = { name: '`opencode stats`', ...bench.timeHost(host, words, ONCE) }
  await host.stop()

  // A cache of its own, so that the first report owes nothing to other rows.
  const env = { ...process.env, OPENCODE_SESSION_INDEX_DIR: join(bench.scratch, 'cache') }
  bench.time(['stats', '--help'], ONCE)
  bench.warm()
  bench.report('First report', bench.time(['stats'], { ...ONCE, env }), [faster(2, baseline)])
  bench.report('Later reports', bench.time(['stats'], { env, before: () => bench.write() }), [faster(20, baseline)])
}

export function doctor(bench: Bench) {
  const parsing = bench.parsing()
  bench.warm()
  bench.report('`doctor --deep`', bench.time(['doctor', '--deep'], ONCE), [atMost(3, parsing)])
}

export function secrets(bench: Bench) {
  const parsing = bench.parsing()
  bench.warm()
  bench.report('Secret scan', bench.time(['secrets'], ONCE), [atMost(3, parsing)])
}
