// How often a search for a question puts a right session first, and among the first five. The data is not ours to ship.
import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { buildIndex } from '../../../src/search/index/build.ts'
import { search } from '../../../src/search/search.ts'
import type { Generation } from '../../support/host-process.ts'
import { makeRepository, projectId } from '../../support/host-project.ts'
import type { MessageDraft, Project, ToolDraft } from '../generate/drafts.ts'
import { Random } from '../generate/random.ts'
import { StoreWriter } from '../generate/writer.ts'
import type { Results, Verdict } from '../targets.ts'

interface Turn {
  speaker: string
  text?: string
  time?: number
  reasoning?: string
  tools?: { name: string; input: object; output: string; failed?: boolean }[]
}

/** A project. LoCoMo's has only the fields that are required here; coding sessions have `user` as a speaker. */
interface Conversation {
  name: string
  sessions: { number: number; date: string; title?: string | null; parent?: number | null; turns: Turn[] }[]
  questions: { question: string; swapped?: string; sessions: number[] }[]
}

/** In percent: first, and in five. */
const TARGETS = { chat: [73, 91], coding: [60, 75], swapped: [56, 72] } as const
const FREE = { cost: 0, tokens: { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } } }

const isCoding = ({ sessions }: Conversation) =>
  sessions.some(({ turns }) => turns.some(({ speaker }) => speaker === 'user'))

/** LoCoMo writes `1:56 pm on 8 May, 2023`. */
function parseDate(date: string): number {
  const time = Date.parse(date.replace(/(.*) on (.*)/, '$2 $1'))
  if (Number.isNaN(time)) throw new Error(`Cannot read the date "${date}".`)
  return time
}

function draftOf({ speaker, text = '', reasoning, tools = [] }: Turn, time: number, user: string): MessageDraft {
  const said = user === 'user' ? text : `${speaker}: ${text}`
  if (speaker === user) return { type: 'user', time, text: said }
  const calls = tools.map(({ name, ...call }): ToolDraft => ({ name: 'recorded', tool: name, ...call }))
  return { type: 'assistant', time, completed: time + 1, text: said, reasoning, tools: calls, ...FREE }
}

/** Gives the id of each session's top-level session, by its number. */
function write(writer: StoreWriter, random: Random, project: Project, conversation: Conversation): Map<number, string> {
  const [ids, heads] = [new Map<number, string>(), new Map<number, string>()]
  const user = isCoding(conversation) ? 'user' : conversation.sessions[0]!.turns[0]!.speaker
  writer.addProject(project, 0)
  for (const { number, date, title, parent, turns } of conversation.sessions) {
    const time = parseDate(date)
    const id = random.id('ses', time)
    ids.set(number, id)
    heads.set(number, heads.get(parent ?? Number.NaN) ?? id)
    const particulars = { title: title ?? undefined, parentId: ids.get(parent ?? Number.NaN) }
    const session = writer.beginSession({
      id,
      project,
      time,
      agent: 'build',
      model: { providerID: 'p', id: 'm' },
      ...particulars,
    })
    for (const [at, turn] of turns.entries()) session.add(draftOf(turn, turn.time ?? time + at * 1000, user))
    session.finish()
  }
  return heads
}

function verdicts(ranks: number[], targets: readonly number[]): Verdict[] {
  return Object.entries({ first: 1, 'in five': 5 }).map(([name, places], at) => {
    const percent = (100 * ranks.filter((rank) => rank > 0 && rank <= places).length) / ranks.length
    return { target: `${targets[at]}% ${name}`, figure: `${percent.toFixed(1)}%`, met: percent >= targets[at]! }
  })
}

/** Makes a store of the file's conversations in `folder`, and searches each one's project for its questions. */
export async function recall(file: string, generation: Generation, folder: string): Promise<Results> {
  const conversations: Conversation[] = JSON.parse(readFileSync(file, 'utf8'))
  const store = join(folder, 'recall.db')
  const random = new Random(1)
  const writer = new StoreWriter(store, generation, random)
  const questions = conversations.flatMap((conversation, at) => {
    const directory = makeRepository(join(folder, `project-${at}`), conversation.name)
    const heads = write(writer, random, { id: projectId(directory), directory }, conversation)
    return conversation.questions.map((asked) => ({
      ...asked,
      directory,
      right: asked.sessions.map((number) => heads.get(number)),
    }))
  })
  writer.close()
  await buildIndex({ store })

  const results: Results = new Map()
  for (const field of ['question', 'swapped'] as const) {
    const coding = conversations.some(isCoding)
    const ranks: number[] = []
    for (const { [field]: query, directory, right } of questions) {
      if (query === undefined || (field === 'swapped' && !coding)) continue
      const { groups } = await search({ store, query, project: directory, limit: 5 })
      ranks.push(groups.findIndex(({ session }) => right.includes(session.id)) + 1)
      if (process.env.BENCH_VERBOSE && ranks.at(-1) !== 1) console.error(`${ranks.at(-1) || 'missed'}\t${query}`)
    }
    const kind = field === 'swapped' ? field : coding ? 'coding' : 'chat'
    const work = `Recall of ${ranks.length} questions in ${basename(file)}${field === 'swapped' ? ', two letters swapped' : ''}`
    if (ranks.length > 0) results.set(work, verdicts(ranks, TARGETS[kind]))
  }
  return results
}
