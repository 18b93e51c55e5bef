// Matches and the selection are drawn as attributes over a label's markup, so that neither needs the text made anew.
import type { Span } from '../../../src/search/text/normalise.ts'
import { Pango } from '../toolkit/gtk.ts'
import type { RowView } from './row-view.ts'
import type { TextSelection } from './selection.ts'

/** The match that was gone to. */
export interface Mark {
  key: number
  text: number
  span: Span
}

const MATCH = ['background #f5c211', 'background-alpha 26000']
const CURRENT = ['background #ff9f2e', 'background-alpha 65535', 'foreground #1a1a1a']
const SELECTED = ['background #3584e4', 'background-alpha 24000']

const byteAt = (text: string, offset: number): number => Buffer.byteLength(text.slice(0, offset))

export function paint({ row, texts }: RowView, current: Mark | undefined, selection: TextSelection): void {
  for (const [index, shown] of texts.entries()) {
    const text = shown.label.getText()
    const attributes = ([from, to]: Span, looks: string[]): string[] =>
      looks.map((look) => `${byteAt(text, from)} ${byteAt(text, to)} ${look}`)
    const isCurrent = (span: Span): boolean =>
      current?.key === row.key && current.text === index && current.span[0] === span[0]
    const selected = selection.spanIn(row.key, index, text.length)
    const matches = (row.marks[index] ?? []).flatMap((span) => attributes(span, isCurrent(span) ? CURRENT : MATCH))
    const wanted = [...(selected ? attributes(selected, SELECTED) : []), ...matches].join('\n')
    if (wanted === shown.paint) continue
    // GTK 4.8 merges attributes into those of the markup, where they stay until that is parsed again.
    if (shown.paint) {
      const markup = shown.label.getLabel()
      shown.label.setLabel('')
      shown.label.setLabel(markup)
    }
    shown.paint = wanted
    shown.label.setAttributes(wanted ? Pango.AttrList.fromString(wanted) : null)
  }
}

/** How far down its row a match is. */
export function insetOf({ text, span }: Mark, { texts, widget }: RowView): number {
  const label = texts[text]?.label
  if (!label) return 0
  const { y } = label.getLayout().indexToPos(byteAt(label.getText(), span[0]))
  return label.translateCoordinates(widget, 0, y / Pango.SCALE)[2]
}
