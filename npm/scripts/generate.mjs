// Writes the Node API's types and the manual's reference from the built core. `--check` only compares them.
import fs from 'node:fs'
import { compile } from 'json-schema-to-typescript'
import { load } from '../lib/addon.js'

const { tools, settings, error, definitions } = JSON.parse(load().catalog())
const NOTICE = 'Generated from the Rust definitions by `npm run generate`.'

const record = (properties) => ({ type: 'object', properties, required: Object.keys(properties) })
const byName = (items, describe) => Object.fromEntries(items.map((item) => [item.name, describe(item)]))
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase())
const row = (...cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |\n`

async function types() {
  const actions = (tool) => record(byName(tool.actions, (action) => record({ arguments: action.arguments, result: action.result })))
  const schema = record({ tools: { title: 'Tools', ...record(byName(tools, actions)) }, error })
  // Only what is shared gets a name; `Error` would hide the global one.
  const unnamed = (key, value) => (key === 'title' && typeof value === 'string' && value !== 'Tools' ? undefined : value)
  const text = JSON.stringify({ ...schema, definitions }, unnamed).replaceAll('definitions/Error"', 'definitions/Failure"').replace('"Error":', '"Failure":')
  const options = { additionalProperties: false, bannerComment: `// ${NOTICE}`, ignoreMinAndMaxItems: true, style: { semi: false, singleQuote: true, printWidth: 120 } }
  const fields = settings.map(({ name, meaning, type }) => `  /** ${meaning} */\n  ${camel(name)}?: ${type}\n`)
  return `${await compile(JSON.parse(text), 'Catalog', options)}export interface Settings {\n${fields.join('')}}\n`
}

function toolReference() {
  const argument = ({ required = [] }) => ([name, { type, enum: choices, description }]) => {
    const notes = [choices?.map((choice) => `\`${choice}\``).join(', ') ?? (type === 'string' ? '' : type), description].filter(Boolean).join('; ')
    return `${required.includes(name) ? `**\`${name}\`**` : `\`${name}\``}${notes && ` (${notes})`}`
  }
  const action = ({ name, arguments: schema, writes, gate }) =>
    row(`\`${name}\``, Object.entries(schema.properties).map(argument(schema)).join(', '), writes ? 'yes' : '', gate ? `\`${gate}\`` : '')
  const tool = ({ name, description, toolset, actions }) =>
    `\n## ${name}\n\n${description}${toolset === 'core' ? '' : ` Needs \`BIDI_TOOLSET=${toolset}\`.`}\n\n${row('Action', 'Arguments', 'Writes', 'Gate')}|---|---|---|---|\n${actions.map(action).join('')}`
  return `# Tools

${NOTICE}

Every tool takes \`action\`, which may be left out where it has only one. Arguments in bold are required. \`context\` is a
tab id such as \`t3\` and defaults to the current tab. Arguments that arrive as strings are coerced, and an empty one
counts as absent, except \`value\`. Read-only mode refuses the actions that write; a gate is a [setting](settings.md).
${tools.map(tool).join('')}`
}

const settingsReference = () => `# Settings

${NOTICE}

\`BIDI_SOME_NAME\` in the environment beats \`some_name\` in the config file, which beats the default. In the
[Node API](node-api.md), \`someName\` beats both. Values are trimmed and an empty one is unset. Booleans are 1, true, yes,
on and 0, false, no, off, in any case. Lists split on \`;\`, \`,\` or a newline, or are TOML arrays. \`~\` is the home folder.

The file is read before every call, so a change of policy applies at once. If it cannot be parsed, or names a setting that
does not exist, every call fails with the line's number. It may be up to 1 MiB. If \`BIDI_CONFIG\` names a file that is
not there yet, the server warns once on stderr and starts.

| Holds | Linux and macOS | Windows |
|---|---|---|
| The config file, unless \`BIDI_CONFIG\` names another | \`$XDG_CONFIG_HOME\` or \`~/.config\`, then \`bidi-browser-mcp/config.toml\` | \`%APPDATA%\\bidi-browser-mcp\\config.toml\` |
| The audit log and the broker's log | \`$XDG_STATE_HOME\` or \`~/.local/state\`, then \`bidi-browser-mcp/\` | \`%LOCALAPPDATA%\\bidi-browser-mcp\\\` |
| Saved output | \`$XDG_CACHE_HOME\` or \`~/.cache\`, then \`bidi-browser-mcp/output/\` | \`%LOCALAPPDATA%\\bidi-browser-mcp\\output\\\` |

${row('`BIDI_…`', 'Default', 'Meaning')}|---|---|---|
${settings.map((setting) => row(`\`${setting.name.toUpperCase()}\``, setting.default && `\`${setting.default}\``, setting.meaning)).join('')}`

const files = { 'npm/lib/generated.d.ts': await types(), 'docs/tools.md': toolReference(), 'docs/settings.md': settingsReference() }
for (const [file, text] of Object.entries(files)) {
  if (!process.argv.includes('--check')) fs.writeFileSync(file, text)
  else if (fs.readFileSync(file, 'utf8') !== text) throw new Error(`${file} is out of date: run npm run generate`)
}
