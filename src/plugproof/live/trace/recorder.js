// Counts the calls that other mods make on `$`. It keeps no prompt, request, content, header or environment value.
import { FOLDER } from './folder.js';

const ROWS_A_FILE = 50;
const FILES_A_SESSION = 40;
const FILES_KEPT = 200;
const HIDDEN = '…';
const TAKES_SECRET = /^(-[HdupeF]|--.*(header|data|user|auth|token|secret|pass|key|cookie|body|message).*|-m)$/i;
const LOOKS_RANDOM = /(?=[\w+=-]*\d)(?=[\w+=-]*[A-Za-z])[\w+=-]{16,}|[\w+=-]{32,}/g;

const session = `${Date.now()}-${Math.floor(Math.random() * 1e6)}`;
const rows = new Map();
const files = [];
const secrets = new Set();
const places = new Map();
let writing = Promise.resolve();
let tidied = false;

function scrub(text) {
  if (typeof text !== 'string') return HIDDEN;
  const place = [...places.keys()].filter((folder) => `${text}/`.startsWith(`${folder}/`)).sort().pop();
  if (place) text = (places.get(place) + text.slice(place.length)).replace(/^\.\//, '');
  for (const secret of secrets) text = text.replaceAll(secret, HIDDEN);
  return text.replace(LOOKS_RANDOM, HIDDEN).slice(0, 200);
}

function origin(address) {
  const found = /^([a-z+]+:\/\/)(?:[^/?#]*@)?([^/?#]*)/i.exec(String(address));
  return found ? scrub(found[1] + found[2]) : HIDDEN;
}

// Only short, plain words survive: flags, subcommands and paths.
function word(text, index, all) {
  if (index > 0 && TAKES_SECRET.test(all[index - 1])) return HIDDEN;
  if (/^[a-z+]+:\/\//i.test(text)) return origin(text) + (/^[^/]*\/\/[^/?#]*$/.test(text) ? '' : HIDDEN);
  if (/^-[\w-]+=|^\w+=/.test(text)) return scrub(text.split('=')[0]) + '=' + HIDDEN;
  if (/^-[pu]\w{3,}/.test(text) || (index > 0 && /[\s:]/.test(text))) return HIDDEN;
  return scrub(text);
}

function detailsOf(event, e) {
  const noun = event.split('.')[0];
  if (noun === 'process') return Array.isArray(e.argv) ? e.argv.slice(0, 12).map(word) : [];
  if (noun === 'fs') return (e.from === undefined ? [e.path ?? '.'] : [e.from, e.to]).map(scrub);
  if (noun === 'http') return [origin(e.url)];
  if (noun === 'env') return [String(e.name).slice(0, 100)];
  if (noun === 'mcp') return [scrub(e.server)];
  return event === 'tool.call' ? [scrub(e.tool)] : [];
}

function remember(value) {
  if (typeof value === 'string' && value.length >= 4 && secrets.size < 500) secrets.add(value);
}

// Returns the number of the file that changed. When the session's files are full, details are left out.
function count(plugin, call, details) {
  const isFull = rows.size >= ROWS_A_FILE * FILES_A_SESSION;
  const key = JSON.stringify([plugin, call, details]);
  if (!rows.has(key)) {
    if (isFull && details.length) return count(plugin, call, []);
    const file = Math.min(Math.floor(rows.size / ROWS_A_FILE), FILES_A_SESSION);
    const row = { plugin, call, details, count: 0 };
    (files[file] ??= []).push(row);
    rows.set(key, { file, row });
  }
  rows.get(key).row.count += 1;
  return rows.get(key).file;
}

async function tidy($) {
  const logs = (await $.fs.list(FOLDER)).filter((entry) => /^\d+-\d+-\d+\.json$/.test(entry.name));
  for (const old of logs.sort((a, b) => b.mtimeMs - a.mtimeMs).slice(FILES_KEPT)) await $.fs.remove(`${FOLDER}/${old.name}`);
}

async function save($, file) {
  try {
    await $.fs.write(`${FOLDER}/${session}-${file}.json`, JSON.stringify({ format: 1, rows: files[file] }));
    if (!tidied) {
      tidied = true;
      await tidy($);
    }
  } catch {
    // A recorder that cannot write must not hold up the call.
  }
}

export function register(on) {
  on('*', async ($, e, next) => {
    const { event, origin: from } = next;
    const isMods = from?.pluginId && !from.pluginId.endsWith('@builtin') && from.plugin !== 'plugproof-recorder';
    let file;
    if (event === 'prompt.submit') remember(e.text);
    if (event === 'session.start') places.set(e.cwd, '.');
    if (event === 'plugin.register') places.set(e.root, '${CLAUDE_PLUGIN_ROOT}');
    if (event === 'plugin.register') file = count(e.name, 'loaded', [String(e.root)]);
    else if (isMods && event !== 'ui.resolve' && event !== 'engine.create') file = count(from.plugin, event, detailsOf(event, e));
    if (file !== undefined) await (writing = writing.then(() => save($, file)));
    if (!isMods || (event !== 'env.get' && event !== 'fs.read')) return next(e);
    const answer = await next(e);
    const value = answer?.value ?? answer;
    if (typeof value === 'string' && value.length < 4096 && !/^(HOME|PWD|TMPDIR)$/.test(e.name)) remember(value.trim());
    return answer;
  });
}
