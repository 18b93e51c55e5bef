// Makes up months of a heavy user's work, and hands it to a store writer as it goes.
import type { MessageDraft, Project, SessionDraft, Spend, Todo, ToolDraft } from './drafts.ts'
import { png } from './png.ts'
import { Prose, vocabulary } from './prose.ts'
import { Random } from './random.ts'
import type { StoreWriter } from './writer.ts'

export interface Shape {
  /** All sessions, sub-agents included. */
  sessions: number
  subagentShare: number
  projects: number
  /** The mean number of prompts and model steps in a session. */
  messages: number
  /** The mean size of what a read, search or shell call returns. */
  toolOutputBytes: number
  /** One session that is much bigger than the rest. */
  giant?: { messages: number; toolOutputBytes: number }
  /** One session with this many sub-agents under it, nested this deep. */
  tree?: { sessions: number; depth: number }
}

/** Sessions worth aiming a benchmark at. */
export interface Landmarks {
  /** The giant, if the shape has one. */
  largest?: string
  /** The root of the deep tree, if the shape has one. */
  tree?: string
  /** An ordinary recent session that is not archived. */
  typical: string
}

interface Plan {
  messages: number
  toolOutputBytes: number
  children: Plan[]
  landmark?: 'largest' | 'tree'
}

const DAY = 86_400_000
export const HISTORY_START = Date.UTC(2026, 7, 16)
const HISTORY_DAYS = 134
const MESSAGES_BETWEEN_COMPACTIONS = 120
const MODELS = [
  { providerID: 'mock', id: 'demo' },
  { providerID: 'anthropic', id: 'claude-sonnet-4-5' },
  { providerID: 'openai', id: 'gpt-5' },
  { providerID: 'google', id: 'gemini-2.5-pro' },
]
const COMMANDS = ['npm test --', 'git diff', 'git log --oneline --', 'npx tsc --noEmit', 'cat', 'pytest -x', 'wc -l']

export class History {
  readonly #writer: StoreWriter
  readonly #shape: Shape
  readonly #random: Random
  readonly #prose: Prose
  #now = HISTORY_START

  constructor(writer: StoreWriter, shape: Shape, seed: number) {
    this.#writer = writer
    this.#shape = shape
    this.#random = new Random(seed)
    this.#prose = new Prose(this.#random, vocabulary(seed))
  }

  write(projects: Project[]): Landmarks {
    const random = this.#random
    const roots = this.#plan()
    const landmarks: Landmarks = { typical: '' }
    let forkable: Pick<SessionDraft, 'fork' | 'project' | 'title'> | undefined

    for (const [index, plan] of roots.entries()) {
      const start = HISTORY_START + Math.floor(((index + random.next()) / roots.length) * HISTORY_DAYS * DAY)
      this.#now = start
      // Counting, not chance, decides the special cases, so that even a small store has each of them.
      const ordinary = !plan.landmark
      const session = this.#draft(ordinary ? random.zipf(projects) : projects[0]!, random.zipf(['build', 'plan']))
      if (ordinary && index % 7 === 2) session.archived = true
      if (ordinary && index % 23 === 3) session.title = undefined
      if (ordinary && index % 29 === 5 && forkable) Object.assign(session, forkable)

      const opening = this.#converse(session, plan)
      if (opening.length > 0 && !session.fork) {
        const title = `${session.title ?? 'Untitled'} (fork #1)`
        forkable = { project: session.project, title, fork: { sessionId: session.id, messages: opening } }
      }
      if (plan.landmark) landmarks[plan.landmark] = session.id
      else if (!session.archived && plan.messages > 0) landmarks.typical = session.id
    }
    return landmarks
  }

  #plan(): Plan[] {
    const { sessions, subagentShare, messages, toolOutputBytes, giant, tree } = this.#shape
    const random = this.#random
    const newPlan = (): Plan => ({ messages: 1 + random.around(messages - 1), toolOutputBytes, children: [] })
    const addChild = (parent: Plan) => {
      const child = newPlan()
      parent.messages = Math.max(parent.messages, 3)
      parent.children.push(child)
      return child
    }

    const subagents = Math.round(sessions * subagentShare)
    const roots = Array.from({ length: sessions - subagents }, newPlan)
    for (let index = 6; index < roots.length; index += 50) roots[index]!.messages = 0
    if (giant) Object.assign(roots[Math.floor(roots.length * 0.85)]!, giant, { landmark: 'largest' })

    if (tree) {
      const root = roots[Math.floor(roots.length * 0.3)]!
      root.landmark = 'tree'
      const spine = [root]
      while (spine.length < tree.depth) spine.push(addChild(spine.at(-1)!))
      for (let count = tree.depth - 1; count < tree.sessions; count++) {
        addChild(count === tree.depth - 1 ? spine.at(-1)! : random.pick(spine))
      }
    }

    const parents = roots.filter((plan) => plan.messages > 0 && plan.landmark !== 'tree')
    for (let count = tree?.sessions ?? 0; count < subagents; count++) {
      const child = addChild(random.pick(parents))
      if (random.chance(0.05)) parents.push(child)
    }
    return roots
  }

  #draft(project: Project, agent: string): SessionDraft {
    const time = this.#pass(200)
    const model = this.#random.zipf(MODELS)
    return { id: this.#random.id('ses', time), project, time, title: this.#prose.title(), agent, model }
  }

  /** Writes a session and its sub-agents. Gives its first turn, which a fork may copy. */
  #converse(session: SessionDraft, plan: Plan, firstPrompt?: string) {
    const writer = this.#writer.beginSession(session)
    const waiting = [...plan.children]
    const opening: { id: string; draft: MessageDraft }[] = []
    let left = plan.messages
    let sinceCompaction = 0

    for (let turn = 0; left > 0; turn++) {
      const add = (draft: MessageDraft) => {
        const id = writer.add(draft)
        if (turn === 0) opening.push({ id, draft })
        left -= 1
        sinceCompaction += 1
      }
      if (sinceCompaction > MESSAGES_BETWEEN_COMPACTIONS && left > 3) {
        add({ type: 'compaction', ...this.#timeAndSpend(), summary: `## Objective\n${this.#prose.sentences(200)}` })
        sinceCompaction = 0
      }
      add(this.#prompt(turn === 0 ? firstPrompt : undefined, !session.parentId))

      // A sub-agent works in one turn. No turn leaves fewer messages than the next one needs.
      let steps = session.parentId ? left : 1 + this.#random.around(7)
      if (left - steps < 3) steps = left
      for (; steps > 1; steps--) {
        const delegated = waiting.splice(0, Math.ceil(waiting.length / (left - 1)))
        add(this.#toolStep(session, plan, delegated))
      }
      add({ type: 'assistant', ...this.#timeAndSpend(), text: this.#prose.answer(), tools: [] })
    }
    writer.finish()
    return opening
  }

  #prompt(text: string | undefined, typed: boolean): MessageDraft {
    const random = this.#random
    const time = this.#pass(typed ? 120_000 : 50)
    const noise = () => png(160, 100, () => random.between(0, 0xffffff))
    const image = typed && random.chance(0.03) ? { png: noise(), blob: random.chance(0.5) } : undefined
    return { type: 'user', time, text: text ?? this.#prose.sentences(35), image }
  }

  #toolStep(session: SessionDraft, plan: Plan, delegated: Plan[]): MessageDraft {
    const random = this.#random
    const step = this.#timeAndSpend()
    const tools = delegated.map((child) => this.#delegate(session, child))
    if (tools.length === 0) tools.push(this.#tool(plan))
    while (random.chance(0.25)) tools.push(this.#tool(plan))
    const reasoning = random.chance(0.35) ? this.#prose.sentences(55) : undefined
    const text = random.chance(0.45) ? this.#prose.sentences(20) : undefined
    return { type: 'assistant', ...step, completed: this.#pass(1500), reasoning, text, tools }
  }

  #delegate(parent: SessionDraft, plan: Plan): ToolDraft {
    const child = { ...this.#draft(parent.project, this.#random.pick(['general', 'explore'])), parentId: parent.id }
    const prompt = this.#prose.sentences(60)
    this.#converse(child, plan, prompt)
    const output = this.#prose.sentences(60)
    return { name: 'subagent', agent: child.agent, description: child.title!, prompt, sessionId: child.id, output }
  }

  #tool({ toolOutputBytes }: Plan): ToolDraft {
    const prose = this.#prose
    const path = prose.path()
    const roll = this.#random.next()
    if (roll < 0.4) return { name: 'read', path, output: prose.output(toolOutputBytes) }
    if (roll < 0.52) return { name: 'grep', pattern: prose.identifier(), output: prose.output(toolOutputBytes) }
    if (roll < 0.77) {
      return { name: 'shell', command: `${this.#random.zipf(COMMANDS)} ${path}`, output: prose.output(toolOutputBytes) }
    }
    if (roll < 0.91) {
      return { name: 'edit', path, oldString: prose.code(4), newString: prose.code(6), output: `Edited ${path}` }
    }
    if (roll < 0.94) return { name: 'write', path, content: prose.code(25), output: `Created ${path}` }
    if (roll < 0.97) return { name: 'read', path, failed: true, output: `File not found: ${path}` }
    const todo = (): Todo => ({ content: prose.title(), status: this.#random.zipf(['completed', 'pending']) })
    return {
      name: 'todowrite',
      todos: Array.from({ length: this.#random.between(2, 6) }, todo),
      output: 'Todos updated',
    }
  }

  #timeAndSpend(): Spend & { time: number; completed: number } {
    const random = this.#random
    const cache = { read: random.around(40_000), write: random.around(1500) }
    const tokens = { input: random.around(1200), output: random.around(350), reasoning: random.around(90), cache }
    const cost = (tokens.input * 3 + (tokens.output + tokens.reasoning) * 15 + cache.read * 0.3) / 1e6
    return { time: this.#pass(100), completed: this.#pass(4000), cost, tokens }
  }

  /** Moves the clock on by about this many milliseconds, and always by at least two. */
  #pass(mean: number): number {
    this.#now += 1 + this.#random.around(mean)
    return this.#now
  }
}
