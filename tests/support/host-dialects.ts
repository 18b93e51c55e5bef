// What differs between OpenCode 2.x and 1.x, as far as tests need to know.
import { type Generation, waitFor } from './host-process.ts'
import type { ToolCall } from './model.ts'

// biome-ignore lint/suspicious/noExplicitAny: tests assert on the host's JSON as it comes
export type Json = any

/** Calls the host and gives its JSON; throws unless it answers with success. */
export type Api = (method: string, path: string, body?: unknown) => Promise<Json>

export interface Message {
  id: string
  /** `user`, `assistant`, or any other message type of 2.x. */
  type: string
  text: string
  raw: Json
}

export interface ListedSession {
  id: string
  title?: string
  parentID?: string
  directory: string
  archived: boolean
  raw: Json
}

export interface Dialect {
  healthPath: string
  eventPath: string
  config(modelUrl: string, plugin?: string, pluginOptions?: object): object
  /** Settles once the directory is loaded, and with it the plugin, if there is one. */
  loaded(api: Api, withPlugin: boolean): Promise<unknown>
  createSession(api: Api, title: string | undefined, directory: string): Promise<string>
  prompt(api: Api, id: string, text: string): Promise<unknown>
  command(api: Api, id: string, name: string, text: string): Promise<unknown>
  messages(api: Api, id: string): Promise<Message[]>
  list(api: Api, directory: string): Promise<ListedSession[]>
  toolCall(namespace: string, name: string, input: unknown): ToolCall
}

const modelSettings = (modelUrl: string) => ({ baseURL: `${modelUrl}/v1`, apiKey: 'none' })
// OpenCode gives a model with such a name as the last the patch tool, in place of edit and write.
const models = { demo: {}, other: {}, 'gpt-5-demo': {} }

function textOf(parts: Json[] = []): string {
  return parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n')
}

function listed(raw: Json): ListedSession {
  const { id, title, parentID } = raw
  return {
    id,
    title,
    parentID,
    directory: raw.location?.directory ?? raw.directory,
    archived: !!raw.time.archived,
    raw,
  }
}

async function allPages(api: Api, path: string, query: string): Promise<Json[]> {
  const rows: Json[] = []
  let page = await api('GET', `${path}?limit=200&${query}`)
  while (page.data.length > 0) {
    rows.push(...page.data)
    if (!page.cursor?.next) break
    page = await api('GET', `${path}?limit=200&cursor=${encodeURIComponent(page.cursor.next)}`)
  }
  return rows
}

const v2: Dialect = {
  healthPath: '/api/info',
  eventPath: '/api/event',
  config: (modelUrl, plugin, options) => ({
    // These built-in plugins would probe local ports for model servers.
    plugins: [
      ...['ollama', 'lmstudio', 'vllm'].map((name) => `-opencode.provider.${name}`),
      ...(plugin ? [options ? { package: plugin, options } : plugin] : []),
    ],
    providers: {
      mock: { package: '@opencode/ai/providers/openai-compatible', settings: modelSettings(modelUrl), models },
    },
  }),
  loaded: (api, withPlugin) =>
    waitFor('OpenCode to load its plugins', async () => {
      const plugins: Json[] = (await api('GET', '/api/plugin')).data
      const failed = plugins.find((plugin) => plugin.state.status === 'failed')
      if (failed) throw new Error(`A plugin failed to load: ${JSON.stringify(failed)}`)
      return plugins.some((plugin) => !withPlugin || plugin.source.type !== 'builtin')
    }),
  createSession: async (api, title, directory) =>
    (await api('POST', '/api/session', { title, location: { directory } })).data.id,
  async prompt(api, id, text) {
    await api('POST', `/api/session/${id}/prompt`, { text })
    await api('POST', `/api/experimental/session/${id}/wait`)
  },
  command: (api, id, name, text) => api('POST', `/api/session/${id}/command`, { name, text }),
  async messages(api, id) {
    const stored = await allPages(api, `/api/session/${id}/message`, 'order=asc')
    const waiting: Json[] = (await api('GET', `/api/session/${id}/inbox`)).data
    return [...stored, ...waiting].map((raw) => ({
      id: raw.id,
      type: raw.type,
      text: raw.text ?? raw.payload?.text ?? textOf(raw.content),
      raw,
    }))
  },
  list: async (api, directory) =>
    (await allPages(api, '/api/session', `directory=${encodeURIComponent(directory)}`)).map(listed),
  toolCall: (namespace, name, input) => ({
    name: 'execute',
    input: { code: `return await tools.${namespace}.${name}(${JSON.stringify(input)})` },
  }),
}

const v1: Dialect = {
  healthPath: '/global/health',
  eventPath: '/event',
  config: (modelUrl, plugin, options) => ({
    plugin: plugin ? [options ? [plugin, options] : plugin] : [],
    provider: { mock: { npm: '@ai-sdk/openai-compatible', options: modelSettings(modelUrl), models } },
  }),
  loaded: (api) => api('GET', '/command'),
  createSession: async (api, title) => (await api('POST', '/session', { title })).id,
  prompt: (api, id, text) => api('POST', `/session/${id}/message`, { parts: [{ type: 'text', text }] }),
  command: (api, id, name, text) => api('POST', `/session/${id}/command`, { command: name, arguments: text }),
  messages: async (api, id) =>
    (await api('GET', `/session/${id}/message`)).map((raw: Json) => ({
      id: raw.info.id,
      type: raw.info.role,
      text: textOf(raw.parts),
      raw,
    })),
  list: async (api, directory) =>
    (await api('GET', `/session?limit=100000&directory=${encodeURIComponent(directory)}`)).map(listed),
  toolCall: (namespace, name, input) => ({ name: `${namespace}_${name}`, input }),
}

export const dialects: Record<Generation, Dialect> = { v1, v2 }
