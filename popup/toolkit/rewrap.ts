// A new text size or width makes GTK wrap every label again in one frame, which takes as long as the text is.
// So blocks that are out of sight stand aside, leaving a gap of their height, and come back over the next frames.
import { after, type Box, laidOut, type Widget } from './gtk.ts'
import { column } from './widgets.ts'

/** How long the size must have been still before they come back. */
const SETTLING_TIME = 100

/** What wrapping each block costs, as a share of what one frame may take. */
const shares = new Map<Widget, number>()
let settling: NodeJS.Timeout | undefined

/** Holds a block of a long page. It is remembered until it is given to `discard`. */
export function pageBlock(content: Widget, shareOfFrame: number): Box {
  const holder = column('', content)
  shares.set(holder, shareOfFrame)
  return holder
}

export function forgetBlock(widget: Widget): void {
  shares.delete(widget)
}

function isOutOfSight(block: Widget): boolean {
  const window = block.getRoot()
  if (!window || !block.getMapped() || block.getHeight() === 0) return false
  const [, , top] = block.translateCoordinates(window, 0, 0)
  return top > window.getHeight() || top + block.getHeight() < 0
}

async function bringBack(): Promise<void> {
  const round = settling
  let spent = 0
  for (const [block, share] of shares) {
    const content = block.getFirstChild()
    if (!content || content.getVisible()) continue
    content.setVisible(true)
    block.setSizeRequest(-1, -1)
    spent += share
    if (spent < 1) continue
    spent = 0
    // A window that is hidden or closed meanwhile draws no more frames.
    await Promise.race([laidOut(block), new Promise<void>((resolve) => after(SETTLING_TIME, resolve))])
    if (settling !== round) return
  }
}

/** Call it when the text size or a width has changed, before GTK lays out. */
export function rewrapGradually(): void {
  for (const block of [...shares.keys()].filter(isOutOfSight)) {
    block.setSizeRequest(-1, block.getHeight())
    block.getFirstChild()?.setVisible(false)
  }
  clearTimeout(settling)
  settling = after(SETTLING_TIME, bringBack)
}
