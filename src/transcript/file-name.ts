import { maskSecrets } from '../support/secrets.ts'
import type { Mask } from './masking.ts'

/** File systems allow 255 bytes; the rest is room for a suffix and an extension. */
const NAME_BYTES = 180

/** Separators, controls, direction overrides, and what Windows and FAT drives refuse. */
const UNSAFE = /[\p{Cc}\p{Cs}/\\:*?"<>|\u202a-\u202e\u2066-\u2069]/gu
const DEVICE_NAME = /^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)/i

/** A masked file has a name of its own, so that it never replaces the whole one. */
export const savedName = (title: string, mask: Pick<Mask, 'text'> | undefined): string =>
  mask ? `${fileName(mask.text(title))} (masked)` : fileName(title)

/** Any title as the stem of a visible file, in its own script. Secrets are masked, as a name is seen in far more places than a file's content. */
export function fileName(title: string): string {
  const cleaned = maskSecrets(title)
    .normalize('NFC')
    .replace(UNSAFE, ' ')
    .replace(/\s+/g, ' ')
    .replace(/^[-. ~]+/, '')
  const { read } = new TextEncoder().encodeInto(cleaned, new Uint8Array(NAME_BYTES))
  const name = cleaned.slice(0, read).replace(/[. ]+$/, '')
  return name.replace(DEVICE_NAME, '$1_') || 'Untitled session'
}
