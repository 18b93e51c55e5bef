import { Cancelled } from '../../../src/support/errors.ts'
import { QUERY_LIMIT } from '../../../src/support/text.ts'
import type { Matching } from '../../jobs/reader/survey.ts'
import { Finding, type FoundAt } from '../../state/finding.ts'
import type { Widget } from '../toolkit/gtk.ts'
import { addShortcuts, always } from '../toolkit/shortcuts.ts'
import { icon, iconButton, label, named, row, setStyle, wide } from '../toolkit/widgets.ts'

/** The reader, as the find bar knows it. */
export interface FindTarget {
  scan(sought: string, signal: AbortSignal, onEmit: (batch: unknown) => void): Promise<Matching[]>
  /** The message at the top of the screen. */
  here(): { sessionId: string; index: number }
  /** Marks what is sought now, and goes to a match if there is one. */
  show(found: FoundAt | undefined): unknown
  closed(): void
}

export class FindBar {
  readonly widget: Widget
  sought: string | undefined
  finding = new Finding()
  readonly #target: FindTarget
  readonly #entry = named('Entry', 'Find in the conversation')
  readonly #count = label('', 'dim small numeric')
  #scan = new AbortController()

  constructor(target: FindTarget) {
    this.#target = target
    this.#entry.setPlaceholderText('Find in the conversation')
    this.#entry.setMaxLength(QUERY_LIMIT)
    this.#entry.setWidthChars(4)
    this.widget = row(
      'toolbar find-bar',
      wide(row('search', icon('edit-find'), wide(this.#entry), this.#count)),
      iconButton('go-up', 'Previous match', () => this.step(-1)),
      iconButton('go-down', 'Next match', () => this.step(1)),
      iconButton('window-close', 'Close the find bar', () => this.#dismiss()),
    )
    this.widget.setVisible(false)
    this.#entry.on('changed', () => {
      const query = this.#entry.getText()
      if (query !== (this.sought ?? '')) this.#retype(query)
    })
    addShortcuts(this.#entry, [
      always('Return|KP_Enter|Down', () => this.step(1)),
      always('<Shift>Return|<Shift>KP_Enter|Up', () => this.step(-1)),
      always('Escape', () => this.#dismiss()),
    ])
  }

  open(): void {
    if (!this.widget.getVisible()) this.#retype(this.#entry.getText())
    this.widget.setVisible(true)
    this.#entry.grabFocus()
  }

  /** Shows the query of a search result, or with none, goes away. The caller goes to the match, and then calls `scan`. */
  reset(sought?: string): void {
    this.#seek(sought)
    this.#entry.setText(sought ?? '')
    this.widget.setVisible(sought !== undefined)
  }

  step(by: 1 | -1): void {
    if (this.sought) this.#go(this.finding.step(by))
    else this.open()
  }

  /** Counts the matches, and goes to the first from here on, unless one was gone to. */
  async scan(): Promise<void> {
    const { sought, finding } = this
    if (!sought) return
    const { signal } = this.#scan
    const { sessionId, index } = this.#target.here()
    const take = (batch: unknown): void => {
      if (signal.aborted) return
      finding.add(batch as Matching[])
      this.#go(finding.current ? undefined : finding.firstFrom(sessionId, index))
    }
    try {
      const last = await this.#target.scan(sought, signal, take)
      finding.complete = true
      take(last)
    } catch (error) {
      if (!(error instanceof Cancelled)) throw error
    }
  }

  #seek(sought: string | undefined): void {
    this.#scan.abort()
    this.#scan = new AbortController()
    this.sought = sought
    this.finding = new Finding()
    this.#go(undefined)
  }

  #retype(query: string): void {
    this.#seek(query.trim() ? query : undefined)
    this.#target.show(undefined)
    void this.scan()
  }

  #go(found: FoundAt | undefined): void {
    if (found) {
      this.finding.current = found
      this.#target.show(found)
    }
    const { count } = this.finding
    this.#count.setLabel(this.sought ? count : '')
    setStyle(this.#count, 'danger', count === 'No matches')
  }

  #dismiss(): void {
    this.#seek(undefined)
    this.#target.closed()
    this.widget.setVisible(false)
    this.#target.show(undefined)
  }
}
