import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { home } from '../support/home.ts'
import { copyFixture, sessionTable, sql } from '../support/stores.ts'
import { type Display, openWindow, type PopupWindow, startDisplay } from '../support/window.ts'

export let display: Display

beforeAll(async () => {
  display = await startDisplay()
})
afterAll(() => display[Symbol.asyncDispose]())

/** Opens the window for the length of one test, which fails if GTK or Node had anything to complain of. */
export async function open(db: string, { args = [], env = {} }: { args?: string[]; env?: object } = {}) {
  const window = await openWindow(display, ['--db', db, ...args], { ...process.env, ...env })
  onTestFinished(async () => {
    await window[Symbol.asyncDispose]()
    expect(window.child.signalCode).not.toBe('SIGSEGV')
    expect(window.errors().match(/^.*(Gtk-|Pango-|GObject-|Error).*$/gm)).toBeNull()
  })
  return window
}

/** A fixture's failed session would come first until that news has lapsed, so the order would depend on the date. */
export function markAllRead(db: string) {
  if (sessionTable(db) === 'session_v2') sql(db, 'UPDATE session_v2 SET time_viewed = time_idle')
  return db
}

export async function openFixture(kind: Parameters<typeof copyFixture>[0], options?: Parameters<typeof open>[1]) {
  const db = markAllRead(copyFixture(kind))
  const window = await open(db, options)
  await window.find(/^\d+ working$/)
  return { db, window }
}

/** The ids of the rows that are in sight, from the top, without those found by their conversation. */
export async function listedIds(window: PopupWindow) {
  const names = await window.names()
  const hits = names.findIndex((name) => name.startsWith('In conversations'))
  return names.slice(0, hits < 0 ? undefined : hits).filter((name) => /^ses_\w+$/.test(name))
}

/** Filters the list down to one session and opens its buttons. */
export async function openRow(window: PopupWindow, id: string) {
  await window.press('ctrl+f')
  await window.type(id.slice(-8))
  await expect.poll(() => listedIds(window)).toEqual([id])
  await window.click(id)
  await window.find('More')
}

export function writeInHome(path: string, content: string | Uint8Array, mode = 0o644) {
  const file = join(home(), path)
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, content, { mode })
  return file
}
