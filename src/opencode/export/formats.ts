import { fields } from '../../support/narrow.ts'
import { Conversion, type ConvertedMessage } from '../convert/conversion.ts'
import type { Store } from '../store.ts'
import { v1Exporter } from '../v1/exporter.ts'
import { documentEnd, v2Exporter, v2Info } from '../v2/exporter.ts'
import type { Exporter, ExportRequest } from './exporter.ts'
import { jsonArray, type Pieces } from './stored-json.ts'

/** In the store's own format, unless v2's is asked for. */
export function exporterFor(store: Store, format?: 'v2'): Exporter {
  if (store.generation === 'v2') return v2Exporter(store)
  return format === 'v2' ? convertingExporter(store) : v1Exporter(store)
}

function convertingExporter(store: Store): Exporter {
  return {
    format: 'v2',
    *document(request) {
      const conversion = new Conversion(store, request.id, request.onProblem)
      const unfinished: Pieces[] = []
      yield `{"info":${JSON.stringify(v2Info(store, conversion.sessionRow(), request))},\n"messages":`
      yield* jsonArray(finished(conversion.messages(), request, unfinished))
      yield* documentEnd(store, unfinished, request)
    },
  }
}

function* finished(
  messages: Iterable<ConvertedMessage>,
  request: ExportRequest,
  unfinished: Pieces[],
): Generator<Pieces> {
  for (const { id, type, data } of messages) {
    request.onMessage()
    const pieces = [JSON.stringify({ id, type, ...data })]
    if (type === 'assistant' && fields(data.time).completed === undefined) unfinished.push(pieces)
    else yield pieces
  }
}
