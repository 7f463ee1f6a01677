// What the tests of the developer's tools share.

/** Every tool, with every gate open. */
export const OPEN = {
  BIDI_TOOLSET: 'devtools', BIDI_ALLOW_SCRIPT_EVAL: '1', BIDI_ALLOW_STORAGE: '1', BIDI_ALLOW_INTERCEPT: '1', BIDI_PROMPTS: '0',
}

/** The lines of a reply that came from the page, less the news of earlier calls. */
export const quoted = (text) => /<untrusted_web_content>\n([^]*)\n<\/untrusted_web_content>/.exec(text)?.[1].split('\n').filter((line) => !line.startsWith('earlier: ')) ?? []

/** The value of a script. */
export async function value(agent, expression, more = {}) {
  const [json] = quoted(await agent.ok('script', 'evaluate', { expression, ...more }))
  return json && JSON.parse(json)
}

/** The file that a reply names. */
export const savedFile = (text) => /(?:\/|[A-Z]:\\)\S+\.(?:har|json|cpuprofile|webm|txt)\b/.exec(text)[0]

/** A request handler that always gives one answer. */
export const answer = (status, body, headers = {}) => (request, response) => {
  request.resume().on('end', () => response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(body))
}

/** A request handler for a script of these lines. */
export const script = (...lines) => answer(200, lines.join('\n'), { 'content-type': 'text/javascript' })

/** The id of the tab that a reply is about. */
export const tabOf = (text) => /^t\d+/m.exec(text)[0]

/** Selects, for `agent`, the tab that shows `url`. */
export async function selectTab(agent, url) {
  const line = (await agent.ok('tabs', 'list')).split('\n').find((tab) => tab.includes(url))
  await agent.ok('tabs', 'select', { context: /t\d+/.exec(line)[0] })
}
