import { defineConfig } from 'vitest/config'

/**
 * A test file is slow if it needs OpenCode, a window or an install, or takes more than a few seconds.
 * Its folder or the end of its name says so. Every other file is a unit test, in which starting one of those fails.
 */
const SLOW = [
  'tests/{bench,hosts,install,plugin,popup,survival}/**/*.test.ts',
  'tests/**/*{slow,host,property}.test.ts',
]

const INSTALLED = '**/node_modules/**'

export default defineConfig({
  test: {
    pool: 'forks',
    maxWorkers: 2,
    setupFiles: ['tests/support/isolate.ts'],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 15_000 } },
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['tests/**/*.test.ts'],
          exclude: [INSTALLED, ...SLOW],
          env: { TEST_TIER: 'unit' },
        },
      },
      { extends: true, test: { name: 'slow', include: SLOW, exclude: [INSTALLED] } },
    ],
  },
})
