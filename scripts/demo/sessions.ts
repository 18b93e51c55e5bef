// The made-up sessions of the demo store.
import type { ToolDraft } from '../../tests/bench/generate/drafts.ts'
import { png } from '../../tests/bench/generate/png.ts'

interface Turn {
  prompt: string
  image?: Buffer
  work?: (ToolDraft | Delegation)[]
  reply: string
}

export interface Delegation {
  title: string
  turns: [Turn, ...Turn[]]
}

export interface DemoSession extends Delegation {
  project: string
  hoursAgo: number
  archived?: boolean
}

const read = (path: string, output: string): ToolDraft => ({ name: 'read', path, output })
const grep = (pattern: string, output: string): ToolDraft => ({ name: 'grep', pattern, output })
const shell = (command: string, output: string): ToolDraft => ({ name: 'shell', command, output })
const write = (path: string, content: string): ToolDraft => ({
  name: 'write',
  path,
  content,
  output: `Created ${path}`,
})
const edit = (path: string, oldString: string, newString: string): ToolDraft => ({
  name: 'edit',
  path,
  oldString,
  newString,
  output: `Edited ${path}`,
})

const LATENCIES = [22, 25, 21, 27, 24, 88, 96, 91, 99, 93]
const latencyChart = png(320, 120, (x, y) => {
  const height = LATENCIES[Math.floor(x / 32)] ?? 0
  if (x % 32 < 6 || 120 - y > height) return 0xf6f5f4
  return height > 50 ? 0xe66100 : 0x3584e4
})

export const DEMO_SESSIONS: DemoSession[] = [
  {
    project: 'billing-api',
    title: 'Stop charging twice on webhook retries',
    hoursAgo: 0.3,
    turns: [
      {
        prompt: 'Some customers were charged twice last night. I suspect the payment webhook. Can you find out why?',
        work: [
          {
            title: 'Trace every caller of createCharge',
            turns: [
              {
                prompt: 'List every path that reaches createCharge, and say which of them can run twice.',
                work: [grep('createCharge', 'src/webhooks/payment.ts:41\nsrc/invoices/collect.ts:18')],
                reply: 'Two callers. `collect.ts` holds a row lock; the webhook handler has no guard at all.',
              },
            ],
          },
          read(
            'src/webhooks/payment.ts',
            '41: await createCharge(event.invoice)\n42: await sendReceipt(event.invoice)',
          ),
        ],
        reply: [
          'The provider **retries a webhook** after 10 seconds without an answer, and we answer only once the receipt is sent. When mail is slow, the retry charges again.',
          'Recording each event first makes a retry harmless:',
          '```ts\nconst isNew = await events.claim(event.id)\nif (isNew) await createCharge(event.invoice)\n```',
        ].join('\n\n'),
      },
      {
        prompt: 'Do that, and add a test.',
        work: [
          write('migrations/0042_webhook_events.sql', 'CREATE TABLE webhook_event (id text PRIMARY KEY);\n'),
          edit(
            'src/webhooks/payment.ts',
            'await createCharge(event.invoice)',
            'const isNew = await events.claim(event.id)\nif (isNew) await createCharge(event.invoice)',
          ),
          shell('npm test -- webhooks', '✓ charges once when an event arrives twice\n\n14 passed'),
          {
            name: 'todowrite',
            output: 'Todos updated',
            todos: [
              { content: 'Make the webhook idempotent', status: 'completed' },
              { content: 'Test a repeated delivery', status: 'completed' },
              { content: 'Refund the double charges', status: 'pending' },
            ],
          },
        ],
        reply:
          'Done, and all 14 webhook tests pass.\n\n- `webhook_event` has one row for each event\n- a repeated event is answered with `200` and charges nothing\n\nThe 23 double charges still need refunding.',
      },
    ],
  },
  {
    project: 'storefront',
    title: 'Why is product search slow since Tuesday?',
    hoursAgo: 2.5,
    turns: [
      {
        prompt: 'This is the p95 of product search, by day. What happened?',
        image: latencyChart,
        work: [
          shell('git log --since=monday --oneline -- src/search', '9f31c2e Match product names case-insensitively'),
          shell('psql -f explain-search.sql', 'Seq Scan on product (actual time=0.02..412.77 rows=31)'),
        ],
        reply: 'Commit `9f31c2e` wrapped the column in `lower()`, so the index on `name` no longer applies.',
      },
      {
        prompt: 'Add an index that fits.',
        work: [write('migrations/0117_name_index.sql', 'CREATE INDEX CONCURRENTLY ON product (lower(name));\n')],
        reply:
          '| Query | Before | After |\n|---|---|---|\n| `kettle` | 413 ms | 3 ms |\n| `Café press` | 398 ms | 2 ms |',
      },
    ],
  },
  {
    project: 'storefront',
    title: 'Dark mode for the checkout page',
    hoursAgo: 7,
    turns: [
      {
        prompt: 'Checkout is the last page that ignores dark mode. Move it to the colour tokens.',
        work: [
          grep('#fff', 'src/checkout/summary.css:4\nsrc/checkout/address.css:19'),
          edit('src/checkout/summary.css', 'background: #fff;', 'background: var(--surface);'),
          edit('src/checkout/address.css', 'background: #fff;', 'background: var(--surface);'),
        ],
        reply: 'Both panels now use `--surface`. The card form is an iframe, and needs its own theme option.',
      },
    ],
  },
  {
    project: 'infra',
    title: 'Plan the Postgres 17 upgrade',
    hoursAgo: 27,
    turns: [
      {
        prompt: 'How do we get from Postgres 15 to 17 with under a minute of downtime?',
        work: [read('terraform/database.tf', 'engine_version = "15.6"\nreplicas = 2')],
        reply:
          '1. Start a 17 replica with logical replication.\n2. Pause the connection pool once it has caught up.\n3. Copy the sequences, which do not replicate.\n4. Point the pool at the new server and resume.',
      },
      { prompt: 'And the way back?', reply: 'Replicate in reverse for a week, so that the old server stays current.' },
    ],
  },
  {
    project: 'storefront',
    title: '日本語の住所フォームに対応する',
    hoursAgo: 52,
    turns: [
      {
        prompt: '郵便番号から都道府県と市区町村を自動で入力したいです。',
        work: [edit('src/checkout/address.tsx', '<PostalCode />', '<PostalCode onComplete={fillAddress} />')],
        reply: '7桁の郵便番号を入力すると、住所が自動で入ります。全角の数字も使えます。',
      },
    ],
  },
  {
    project: 'billing-api',
    title: 'Flaky test: invoice totals off by one cent',
    hoursAgo: 98,
    turns: [
      {
        prompt: 'invoice.test.ts fails about one run in twenty.',
        work: [
          shell('npm test -- invoice --repeat 100', 'AssertionError: expected 1999 to be 2000\n\n5 failed, 95 passed'),
          edit('src/invoices/total.ts', 'sum(lines.map(withTax))', 'withTax(sum(lines))'),
          shell('npm test -- invoice --repeat 100', '100 passed'),
        ],
        reply: 'The test was right: tax was rounded on each line instead of once on the total.',
      },
    ],
  },
  {
    project: 'dotfiles',
    title: 'Speed up shell start',
    hoursAgo: 170,
    turns: [
      {
        prompt: 'A new terminal takes most of a second to show its prompt.',
        work: [shell('zsh -i -c zprof', '1) compinit  612.40 ms  81%'), edit('.zshrc', 'compinit', 'compinit -C')],
        reply: '`compinit` rebuilt its cache at every start. The prompt now shows in 90 ms.',
      },
    ],
  },
  {
    project: 'infra',
    title: 'Cache dependencies in CI',
    hoursAgo: 290,
    archived: true,
    turns: [
      {
        prompt: 'Half of each CI run is spent installing packages.',
        work: [edit('ci/test.yml', 'cache: false', 'cache: npm')],
        reply: 'The cache is keyed on the lock file, and cuts a run from 9 minutes to 4.',
      },
    ],
  },
  {
    project: 'billing-api',
    title: 'Spike: usage-based pricing',
    hoursAgo: 530,
    archived: true,
    turns: [
      {
        prompt: 'What would it take to bill by API calls instead of by seats?',
        work: [read('src/plans/plan.ts', 'export interface Plan { seats: number; centsPerSeat: number }')],
        reply: 'A meter table, an hourly roll-up, and a rule for late events. Invoices can stay as they are.',
      },
    ],
  },
  {
    project: 'storefront',
    title: 'Release notes for 3.2',
    hoursAgo: 900,
    archived: true,
    turns: [
      {
        prompt: 'Draft the release notes from the commits since 3.1.',
        work: [shell('git log v3.1.0.. --oneline', 'c41d07a Add saved carts\n2b9e6f0 Keep filters when going back')],
        reply: '## 3.2\n\n- Carts can be saved for later.\n- The back button keeps your filters.',
      },
    ],
  },
]
