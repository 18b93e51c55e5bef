// Made-up text with the statistics of a coding session: a few very common words and a long tail of rare ones.
import { Random } from './random.ts'

const list = (words: string) => words.trim().split(/\s+/)

const COMMON = list(`the to a and is in of that it for this with not on we be test file so now if but as from are can
  error when should function then there will use add all by which run code change let new return one only value type
  check need first because before after call does each into fix read same still also data request update config build
  user name line list path state cache query table index server client module import field method handler event
  response string missing empty default instead already where without again fails passes works remove rename move keep
  write create delete open close start stop load save parse render fetch send retry timeout token session schema
  migration database transaction lock thread queue worker buffer stream socket header route layout button dialog theme
  branch commit merge release version package dependency compiler warning exception stack trace memory leak benchmark
  latency throughput payment invoice customer order account permission password upload download image search filter
  cursor offset limit batch snapshot rollback deploy container cluster replica backup logging metric alert webhook`)
const ACCENTED = list('café naïve résumé Zürich façade señal größe déjà São crème Ångström piñata żółć перевод ошибка')
const CJK = list(
  '数据库 缓存 错误 测试 用户 配置 连接池 超时 迁移 日志 設定 認証 検索 画面 テスト エラー データベース 서버 오류',
)
const ONSETS = list('b c d f g h j k l m n p r s t v w z br ch cl cr dr fl gr pl pr qu sh sp st th tr')
const VOWELS = list('a e i o u a e i o ai ea ee io ou y')
const ENDINGS = ['', '', ...list('s ed er ing ion al ly ment able ize ity or ent ate ck nd x')]
const VERBS = list('get set find load save parse create update remove build render handle resolve validate')
const FOLDERS = list('src src/api src/core src/components src/utils lib test packages/server/src packages/web/src')
const EXTENSIONS = list('ts ts ts tsx js py go rs md json sql')

const VOCABULARY_SIZE = 40_000
const OUTPUT_POOL_CHARACTERS = 4_000_000

const capitalise = (word: string) => word[0]!.toUpperCase() + word.slice(1)

export interface Vocabulary {
  /** Each list is in order of frequency, commonest first. */
  words: string[]
  identifiers: string[]
  paths: string[]
}

/** The words of the stores made from this seed, for choosing common and rare queries. */
export function vocabulary(seed: number): Vocabulary {
  const random = new Random(seed)
  const syllable = () => random.pick(ONSETS) + random.pick(VOWELS)
  const distinct = new Set(COMMON)
  while (distinct.size < VOCABULARY_SIZE) {
    distinct.add(Array.from({ length: random.between(2, 3) }, syllable).join('') + random.pick(ENDINGS))
  }
  const words = [...distinct]
  const nouns = words.slice(60, 4000)
  const identifier = () => {
    const parts = [random.pick(VERBS), random.zipf(nouns), random.zipf(nouns)]
    return random.chance(0.25) ? parts.join('_') : parts[0] + parts.slice(1).map(capitalise).join('')
  }
  const path = () => `${random.pick(FOLDERS)}/${random.zipf(nouns)}-${random.zipf(nouns)}.${random.pick(EXTENSIONS)}`
  return { words, identifiers: Array.from({ length: 20_000 }, identifier), paths: Array.from({ length: 3000 }, path) }
}

export class Prose {
  readonly #random: Random
  readonly #vocabulary: Vocabulary
  #outputPool = ''

  constructor(random: Random, words: Vocabulary) {
    this.#random = random
    this.#vocabulary = words
  }

  word(): string {
    return this.#random.zipf(this.#vocabulary.words)
  }

  identifier(): string {
    return this.#random.zipf(this.#vocabulary.identifiers)
  }

  path(): string {
    return this.#random.zipf(this.#vocabulary.paths)
  }

  title(): string {
    const topic = this.#random.chance(0.06) ? this.#random.pick([...ACCENTED, ...CJK]) : this.identifier()
    const words = Array.from({ length: this.#random.between(2, 6) }, () => this.word())
    return capitalise(`${this.#random.pick(VERBS)} ${words.join(' ')} ${topic}`)
  }

  /** Sentences of about this many words in all. */
  sentences(meanWords: number): string {
    const length = this.#random.around(meanWords)
    let text = capitalise(this.word())
    for (let count = 1; count < length; count++) {
      text += this.#random.chance(0.08) ? `. ${capitalise(this.word())}` : ` ${this.#term()}`
    }
    return `${text}.`
  }

  /** A reply with Markdown in it. */
  answer(): string {
    const blocks = [this.sentences(40)]
    if (this.#random.chance(0.4)) blocks.push(`- ${this.sentences(10)}\n- **${this.word()}**: ${this.sentences(10)}`)
    if (this.#random.chance(0.3)) blocks.push(`\`\`\`ts\n${this.code(5)}\n\`\`\``, this.sentences(20))
    return blocks.join('\n\n')
  }

  code(meanLines: number): string {
    return Array.from({ length: this.#random.around(meanLines) }, () => this.#codeLine()).join('\n')
  }

  /** Tool output is most of a store's bytes, so it is cut from one pool instead of being composed each time. */
  output(meanCharacters: number): string {
    const length = Math.min(this.#random.around(meanCharacters), OUTPUT_POOL_CHARACTERS)
    const start = this.#random.between(0, Math.min(this.#outputPool.length, OUTPUT_POOL_CHARACTERS - length))
    if (this.#outputPool.length < start + length) this.#outputPool += this.#lines(length)
    return `${this.path()}: ${this.identifier()}\n${this.#outputPool.slice(start, start + length)}`
  }

  #lines(characters: number): string {
    let text = ''
    while (text.length < characters) text += `${this.#random.between(1, 900)}: ${this.#codeLine()}\n`
    return text
  }

  #term(): string {
    const roll = this.#random.next()
    if (roll < 0.94) return this.word()
    if (roll < 0.975) return `\`${this.identifier()}\``
    if (roll < 0.99) return this.path()
    if (roll < 0.997) return String(this.#random.around(500))
    return roll < 0.9985 ? this.#random.zipf(ACCENTED) : this.#random.zipf(CJK) + this.#random.zipf(CJK)
  }

  #codeLine(): string {
    const roll = this.#random.next()
    if (roll < 0.3) return `  const ${this.word()} = await ${this.identifier()}(${this.word()}, "${this.word()}")`
    if (roll < 0.5) return `  if (!${this.word()}.${this.word()}) return ${this.identifier()}(${this.word()})`
    if (roll < 0.65) return `export function ${this.identifier()}(${this.word()}: ${capitalise(this.word())}) {`
    if (roll < 0.75) return `import { ${this.identifier()} } from './${this.path()}'`
    return roll < 0.9 ? `  // ${this.sentences(8)}` : '}'
  }
}
