import { mkdirSync, realpathSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { cacheDir, stateDir } from '../../src/support/paths.ts'
import { makePrivateDir } from '../../src/support/private-files.ts'
import type { Project, SessionDraft, ToolDraft } from '../../tests/bench/generate/drafts.ts'
import { Random } from '../../tests/bench/generate/random.ts'
import { StoreWriter } from '../../tests/bench/generate/writer.ts'
import { DEMO_SESSIONS, type Delegation, type DemoSession } from './sessions.ts'

const HOUR = 3_600_000
const MODELS = [
  { providerID: 'anthropic', id: 'claude-sonnet-4-5' },
  { providerID: 'openai', id: 'gpt-5' },
]

/** Replaces the demo store in `folder`, along with its trash and index, and gives its path. */
export function writeDemoStore(folder: string, projectsFolder = join(folder, 'code')): string {
  const file = join(realpathSync(makePrivateDir(folder)), 'demo.db')
  for (const stale of [file, `${file}-wal`, `${file}-shm`, stateDir(file), cacheDir(file)]) {
    rmSync(stale, { recursive: true, force: true })
  }

  const random = new Random(1)
  const writer = new StoreWriter(file, 'v2', random)
  let now = 0
  const secondsLater = (mean: number): number => {
    now += random.between(mean * 500, mean * 1500)
    return now
  }

  function step(text: string | undefined, tools: () => ToolDraft[]) {
    const time = secondsLater(1)
    const cache = { read: random.between(20_000, 90_000), write: random.between(0, 4000) }
    const tokens = { input: random.between(800, 9000), output: random.between(200, 2500), reasoning: 0, cache }
    const cost = (tokens.input * 3 + tokens.output * 15 + cache.read * 0.3 + cache.write * 3.75) / 1e6
    return { type: 'assistant' as const, time, text, tools: tools(), completed: secondsLater(12), cost, tokens }
  }

  function delegate(parent: SessionDraft, { title, turns }: Delegation): ToolDraft {
    const sessionId = writeSession({ project: parent.project, parentId: parent.id, title, agent: 'explore' }, turns)
    const [{ prompt, reply }] = turns
    return { name: 'subagent', agent: 'explore', description: title, prompt, sessionId, output: reply }
  }

  function writeSession(facts: Omit<SessionDraft, 'id' | 'time' | 'model'>, turns: DemoSession['turns']): string {
    const time = secondsLater(1)
    const session = { ...facts, id: random.id('ses', time), time, model: random.zipf(MODELS) }
    const messages = writer.beginSession(session)
    for (const { prompt, image, work = [], reply } of turns) {
      messages.add({ type: 'user', time: secondsLater(40), text: prompt, image: image && { png: image } })
      for (const job of work) messages.add(step(undefined, () => ['turns' in job ? delegate(session, job) : job]))
      messages.add(step(reply, () => []))
    }
    messages.finish()
    return session.id
  }

  for (const [name, sessions] of Map.groupBy(DEMO_SESSIONS, (session) => session.project)) {
    const project: Project = { id: random.hex(40), directory: join(projectsFolder, name) }
    mkdirSync(project.directory, { recursive: true })
    writer.addProject(project, Date.now() - 2000 * HOUR)
    for (const { title, hoursAgo, archived, turns } of sessions) {
      now = Math.round(Date.now() - hoursAgo * HOUR)
      writeSession({ project, title, archived, agent: 'build' }, turns)
    }
  }
  writer.close()
  // All but one have been looked at, or every row would say Unread.
  const db = new DatabaseSync(file)
  db.prepare('UPDATE session_v2 SET time_viewed = time_idle WHERE title IS NOT ?').run(DEMO_SESSIONS[2]?.title ?? '')
  db.close()
  return file
}
