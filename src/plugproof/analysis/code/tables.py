"""What the libraries of each language do.

An action is a word, which names a method `do_<word>` of the interpreter, and then its operands. Several actions are
joined by `;`. A name that ends in `.*` stands for the members that are not listed.
"""

from __future__ import annotations

from plugproof.host.launchers import NODE_MODULES


def dotted(listed: str) -> frozenset[str]:
    """`a.b|c` stands for `a.b` and `a.c`."""
    groups = (group.rpartition(".") for group in listed.split())
    return frozenset(prefix + dot + member for prefix, dot, members in groups for member in members.split("|"))


def _table(rows: dict[str, str]) -> dict[str, str]:
    return {name: action for action, names in rows.items() for name in sorted(dotted(names))}


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_HANDLES = {
    "stdin": "stdin.read|readline|readlines|text|json",
    "listen": "stdin.on|once|addListener",
    "itself": "stdin.setEncoding|resume|stream",
    "print stdout": "stdout.write|writelines|end",
    "print stderr": "stderr.write|writelines|end",
    "put": "handle.write|writelines|end|writeFile|appendFile",
    "getenv": "environment.get|pop",
    "all_variables": "environment.items|values",
    "as environment": "environment.copy",
}
_VERBS = "get|post|put|patch|delete|head|options"

PYTHON = _table(_HANDLES) | _table(
    {
        "print": "print rich.print click.echo|secho",
        "unknown stdout": "pprint.pprint|pp",
        "unknown stderr": "traceback.print_exc|print_exception warnings.warn",
        "log": "logging.warning|warn|error|critical|exception|info|debug",
        "configure_log": "logging.basicConfig",
        "write 0; log_to_file": "logging.FileHandler logging.handlers.RotatingFileHandler|TimedRotatingFileHandler "
        "logging.handlers.WatchedFileHandler",
        "extract 0": "handle.extractall",
        "extract 1": "handle.extract",
        "syslog": "logging.handlers.SysLogHandler",
        "as settings": "configparser.ConfigParser|RawConfigParser|SafeConfigParser",
        "read 0; as document": "xml.etree.ElementTree.parse",
        "as document": "xml.etree.ElementTree.ElementTree",
        "as loop": "asyncio.get_event_loop|get_running_loop|new_event_loop",
        "parser": "argparse.ArgumentParser",
        "lines_of": "fileinput.input|FileInput",
        "read 0; read 1": "filecmp.cmp",
        "as logging": "logging.getLogger",
        "exit text": "sys.exit exit quit",
        "exit": "os._exit",
        "as SystemExit": "SystemExit",
        "stdin": "input",
        "parse": "json.load|loads orjson.loads ujson.loads",
        "serialise": "json.dumps orjson.dumps ujson.dumps",
        "dump": "json.dump",
        "getenv": "os.getenv",
        "open": "open io.open codecs.open gzip.open os.fdopen tarfile.open zipfile.ZipFile aiofiles.open "
        "bz2.open|BZ2File lzma.open|LZMAFile gzip.GzipFile io.FileIO tarfile.TarFile click.open_file",
        "open flags": "os.open",
        "read 0": "os.listdir|scandir|walk|readlink glob.glob|iglob dotenv.load_dotenv|dotenv_values "
        "settings.read linecache.getline|getlines tokenize.open xml.dom.minidom.parse toml.load os.fwalk "
        "zipfile.is_zipfile tarfile.is_tarfile",
        "write 0": "os.remove|unlink|mkdir|makedirs|rmdir|removedirs|chmod|chown|utime|truncate shutil.rmtree "
        "shutil.make_archive sqlite3.connect shelve.open dbm.open document.write dotenv.set_key",
        "write 0 1": "os.write",
        "write 1": "os.symlink|link",
        "write 0; write 1": "os.rename|replace shutil.move",
        "read 0; write 1": "shutil.copy|copy2|copyfile|copytree|unpack_archive",
        "temporary": "tempfile.mkdtemp|mkstemp|TemporaryDirectory|NamedTemporaryFile|TemporaryFile",
        "constant ${TMPDIR}": "tempfile.gettempdir",
        "constant ${HOME}": "pathlib.Path.home",
        "constant .": "os.getcwd pathlib.Path.cwd",
        "resolve": "os.path.join|abspath|realpath|normpath pathlib.Path|PurePath|PosixPath",
        "dirname": "os.path.dirname",
        "expand": "os.path.expanduser|expandvars",
        "text": "str",
        "same": "os.fspath io.TextIOWrapper copy.copy|deepcopy asyncio.run|wait_for textwrap.dedent "
        "shlex.quote contextlib.closing importlib.util.module_from_spec",
        "collection": "list tuple set frozenset sorted reversed",
        "split": "shlex.split",
        "dict": "dict",
        "getattr": "getattr",
        "super": "super",
        "globals": "globals",
        "inspect": "isinstance hasattr callable len type bool issubclass",
        "search": "sys.path.insert|append|extend site.addsitedir",
        "import": "__import__ importlib.import_module",
        "import_file": "importlib.util.spec_from_file_location runpy.run_path",
        "run python": "subprocess.run|call|check_call|Popen",
        "run captured": "subprocess.check_output",
        "run spread": "asyncio.create_subprocess_exec",
        "run replace": "os.execv|execvp|execve|execvpe",
        "shell inherit": "os.system",
        "shell": "os.popen subprocess.getoutput|getstatusoutput asyncio.create_subprocess_shell",
        "reach 0": f"urllib.request.urlopen requests.{_VERBS} httpx.{_VERBS} aiohttp.{_VERBS}|ws_connect "
        "http.client.HTTPConnection|HTTPSConnection socket.create_connection|connect|connect_ex|gethostbyname "
        "socket.getaddrinfo smtplib.SMTP|SMTP_SSL ftplib.FTP|FTP_TLS imaplib.IMAP4|IMAP4_SSL poplib.POP3|POP3_SSL "
        "asyncio.open_connection xmlrpc.client.ServerProxy webbrowser.open|open_new|open_new_tab opener.open "
        "websockets.connect telnetlib.Telnet logging.handlers.SocketHandler|DatagramHandler|HTTPHandler|SMTPHandler",
        "reach 0; write 1": "urllib.request.urlretrieve",
        "reach 1": "requests.request httpx.request|stream aiohttp.request urllib3.request socket.sendto",
        "as request": "urllib.request.Request",
        "as opener": "urllib.request.build_opener",
        "as requests": "requests.Session|session",
        "as httpx": "httpx.Client|AsyncClient",
        "as aiohttp": "aiohttp.ClientSession",
        "as urllib3": "urllib3.PoolManager",
        "as socket": "socket.socket",
        "gap": "eval exec runpy.* ctypes.* pty.* pickle.load|loads marshal.load|loads importlib.machinery.* "
        "os.execl|execle|execlp|execlpe|spawnl|spawnlp|spawnv|spawnvp|posix_spawn|posix_spawnp|startfile "
        "code.interact sys.modules.* socketserver.* http.server.*",
        "unlisted": "logging.handlers.* logging.config.* argparse.FileType sys.breakpointhook breakpoint "
        "yaml.unsafe_load|unsafe_load_all click.edit|launch|File markdown.markdownFromFile "
        "inspect.getsource|getsourcelines signal.pidfd_send_signal",
    }
)
PYTHON_VALUES = {
    "sys.stdin": "stdin", "stdin.buffer": "stdin", "sys.stdout": "stdout", "sys.__stdout__": "stdout",
    "stdout.buffer": "stdout", "sys.stderr": "stderr", "sys.__stderr__": "stderr", "stderr.buffer": "stderr",
    "os.environ": "environment", "os.environb": "environment",
}  # fmt: skip
PYTHON_PACKAGES = words(
    "yaml ruamel toml tomli tomllib tomlkit tomli_w rich click colorama termcolor tabulate tqdm dotenv dateutil pytz "
    "typing_extensions pydantic attr attrs packaging regex orjson ujson jsonschema markdown bs4 bashlex chardet "
    "requests httpx aiohttp urllib3 websockets aiofiles certifi"
)

JAVASCRIPT = _table(_HANDLES) | _table(
    {
        "print stdout": "console.log|info|debug",
        "print stderr": "console.error|warn|trace",
        "unknown stdout": "console.table|dir",
        "exit": "process.exit Deno.exit",
        "parse": "JSON.parse",
        "serialise": "JSON.stringify",
        "contents": "fs.readFileSync|readFile Deno.readTextFile",
        "fill": "fs.readSync",
        "read 0": "fs.readdirSync|readdir|createReadStream|opendir|opendirSync|readlinkSync|watch|globSync "
        "glob.glob|globSync|sync fast-glob.glob|sync fast-glob glob fs.readlink|watchFile|glob|openAsBlob "
        "gray-matter.read process.loadEnvFile",
        "open": "fs.openSync|open Bun.file",
        "open w": "fs.createWriteStream",
        "write 0 1": "fs.writeFileSync|writeFile|appendFileSync|appendFile|writeSync|write Bun.write "
        "Deno.writeTextFile",
        "write 0": "fs.mkdirSync|mkdir|rmSync|rm|rmdirSync|rmdir|unlinkSync|unlink|chmodSync|chmod|chownSync|chown "
        "fs.truncateSync|truncate|utimesSync|utimes|mkdtempSync|mkdtemp sqlite.DatabaseSync",
        "write 1": "fs.symlinkSync|symlink|linkSync|link",
        "write 0; write 1": "fs.renameSync|rename",
        "read 0; write 1": "fs.copyFileSync|copyFile|cpSync|cp",
        "constant ${TMPDIR}": "os.tmpdir",
        "constant ${HOME}": "os.homedir",
        "constant .": "process.cwd",
        "join": "path.join|normalize",
        "resolve": "path.resolve",
        "dirname": "path.dirname",
        "url": "URL url.URL",
        "same": "url.fileURLToPath|pathToFileURL fs.realpathSync|realpath util.promisify Object.freeze|seal "
        "Promise.resolve Buffer.from structuredClone",
        "gather": "Buffer.concat stream/consumers.text|buffer|json",
        "buffer": "Buffer.alloc|allocUnsafe",
        "text": "String",
        "collection": "Set Array.from Promise.all",
        "any": "Promise.race|any",
        "assign": "Object.assign",
        "entries keys": "Object.keys",
        "entries values": "Object.values",
        "entries items": "Object.entries",
        "inspect": "Array.isArray Boolean Object.hasOwn",
        "promise": "Promise",
        "resolved": "resolver",
        "lines": "readline.createInterface",
        "import": "require import process.getBuiltinModule",
        "locate": "require.resolve",
        "as require": "module.createRequire",
        "run": "child_process.spawn|spawnSync|execFile|execFileSync execa.execa|execaSync cross-spawn.sync "
        "Bun.spawn|spawnSync",
        "run fork": "child_process.fork",
        "shell": "child_process.exec|execSync",
        "reach 0": f"fetch WebSocket EventSource http.get|request https.get|request http2.connect axios node-fetch got "
        f"ky ws axios.{_VERBS}|request got.{_VERBS} ky.{_VERBS} undici.fetch|request dns.lookup|resolve "
        "net.connect|createConnection tls.connect navigator.sendBeacon "
        "dns.resolve4|resolve6|resolveTxt|resolveMx|reverse",
        "as axios": "axios.create",
        "as net": "net.Socket",
        "gap": "eval Function XMLHttpRequest Worker vm.* worker_threads.* cluster.* dgram.* WebAssembly.* Deno.* Bun.$ "
        "process.binding|dlopen child_process.* execa.*",
        "unlisted": "crypto.setEngine os.setPriority",
    }
)
JAVASCRIPT_VALUES = {
    "process.stdin": "stdin", "Bun.stdin": "stdin", "process.stdout": "stdout", "process.stderr": "stderr",
    "process.env": "environment", "Bun.env": "environment", "fs.promises": "fs", "fs/promises": "fs",
    "path.posix": "path", "path/posix": "path", "dns.promises": "dns", "dns/promises": "dns",
    "readline/promises": "readline",
}  # fmt: skip
JAVASCRIPT_PACKAGES = NODE_MODULES | words(
    "sqlite yaml js-yaml chalk picocolors kleur colors zod ajv semver minimatch picomatch "
    "micromatch lodash uuid commander minimist yargs json5 jsonc-parser toml gray-matter shell-quote glob fast-glob "
    "axios node-fetch got ky ws undici execa"
)
