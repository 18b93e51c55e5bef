import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readSort, readTextSize } from '../../popup/state/preferences.ts'
import { home } from '../support/home.ts'
import { listedIds, openFixture, writeInHome } from './setup.ts'

const SIZE_FILE = '.config/session-list-popup/font-size'
const savedSize = () => readFileSync(join(home(), SIZE_FILE), 'utf8')
/** A point in the margin of the preview. */
const background = (window) => () => window.pixel(1112, 400)

test('the text size follows the buttons and keys, in every window, and is remembered', async () => {
  writeInHome(SIZE_FILE, '8\n')
  const { window } = await openFixture('v2')
  const heightOf = (name) => async () => (await window.find(name)).height
  const [id] = await listedIds(window)
  const small = await heightOf(id)()

  await window.click('A-')
  await window.press('ctrl+minus')
  await window.click('A+')
  await expect.poll(savedSize).toBe('8\n')
  await window.click('Reset size')
  await expect.poll(savedSize).toBe('11\n')
  await expect.poll(heightOf(id)).toBeGreaterThan(small)

  await window.press('ctrl+slash')
  const usual = await heightOf('Moving about')()
  await window.focus('Keyboard shortcuts')
  await window.press('ctrl+plus', 'ctrl+equal', 'ctrl+plus')
  await expect.poll(savedSize).toBe('14\n')
  await expect.poll(heightOf('Moving about')).toBeGreaterThan(usual)
  await window.press('ctrl+0')
  await expect.poll(savedSize).toBe('11\n')
})

test('at the largest text the window, its buttons and its dialogs fit a 1366x768 screen', async () => {
  writeInHome(SIZE_FILE, '40')
  const { window } = await openFixture('v2')
  await window.press('ctrl+plus', 'space')
  const frame = await window.find('OpenCode Sessions')
  expect([frame.width <= 1366, frame.height <= 768]).toEqual([true, true])
  const fits = ({ x, y, width, height }) => x >= 0 && y >= 0 && x + width <= frame.width && y + height <= frame.height
  for (const name of ['Close', 'Architecture', 'Transcript.md', 'Delete']) await window.find(name, fits)
  await window.press('Delete')
  for (const name of ['Cancel', 'Archive instead', /may stay public/]) await window.find(name, fits)
  expect(savedSize()).toBe('40\n')

  await window.press('Escape', 'F9')
  await window.find('Run something slow.')
})

test('with large text, the selected row stays in sight, and no toast covers its buttons', async () => {
  const { window } = await openFixture('v2')
  const id = (await listedIds(window))[6]
  await window.click(id)
  await window.press(...Array(19).fill('ctrl+plus'))
  await expect.poll(savedSize).toBe('30\n')
  await window.choose('More', 'Copy id')
  const toast = await window.find('Copied the id.')
  await window.find(id, ({ y }) => y > 40)
  await window.find('Delete', ({ y, height }) => y + height < toast.y)
})

test.each([
  ['14', 14],
  ['\ufeff 14 \r\n', 14],
  ['# was 20\n\nfont-size = "14pt"\n', 14],
  ['13,6', 14],
  ['１４', 14],
  ['400', 40],
  ['-3', 7],
  ['large', 11],
  ['', 11],
])('the font-size file %j means %d', (content, size) => {
  writeInHome(SIZE_FILE, content)
  expect(readTextSize()).toBe(size)
})

test.each([
  ['\ufeffName\r\n', 'name'],
  [' "Start date" ', 'created'],
  ['colour', 'updated'],
])('the sort file %j means %s', (content, sort) => {
  writeInHome('.config/session-list-popup/sort', content)
  expect(readSort()).toBe(sort)
})

test("it is light or dark as the desktop is, and follows the desktop's switch", async () => {
  const prefer = (scheme) =>
    writeInHome('.config/glib-2.0/settings/keyfile', `[org/gnome/desktop/interface]\ncolor-scheme='${scheme}'\n`)
  prefer('prefer-dark')
  const { window } = await openFixture('v2')
  await expect.poll(background(window)).toBe('#1E1E21')
  prefer('default')
  await expect.poll(background(window)).toBe('#FFFFFF')
})

test.each(['.config', '.local/state'])('it takes and follows the Omarchy theme under %s', async (base) => {
  const useTheme = (colour) => {
    rmSync(join(home(), base, 'omarchy/current/theme'), { recursive: true, force: true })
    writeInHome(`${base}/omarchy/current/theme/colors.toml`, `accent = "#7aa2f7"\r\nbackground = "${colour}"\r\n`)
    writeInHome(`${base}/omarchy/current/theme.name`, colour)
  }
  useTheme('#1a1b26')
  const { window } = await openFixture('v2')
  await expect.poll(background(window)).toBe('#1A1B26')
  useTheme('#faf4ed')
  await expect.poll(background(window)).toBe('#FAF4ED')
})
