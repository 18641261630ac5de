export interface ServerSentEvent {
  event: string;
  data: string;
}

/** Yields the complete events of a stream. One that is cut off is dropped. */
export async function* serverSentEvents(body: AsyncIterable<Uint8Array>): AsyncGenerator<ServerSentEvent, void> {
  let event = "message";
  let data: string[] = [];
  for await (const line of lines(body)) {
    if (line.startsWith("event:")) {
      event = line.replace(/^event: ?/, "");
    } else if (line.startsWith("data:")) {
      data.push(line.replace(/^data: ?/, ""));
    } else if (line === "") {
      if (data.length > 0) {
        yield { event, data: data.join("\n") };
      }
      event = "message";
      data = [];
    }
  }
}

async function* lines(body: AsyncIterable<Uint8Array>): AsyncGenerator<string, void> {
  const decoder = new TextDecoder();
  let line = "";
  for await (const chunk of body) {
    const parts = decoder.decode(chunk, { stream: true }).split("\n");
    const rest = parts.pop() ?? "";
    for (const part of parts) {
      yield (line + part).replace(/\r$/, "");
      line = "";
    }
    line += rest;
  }
}
