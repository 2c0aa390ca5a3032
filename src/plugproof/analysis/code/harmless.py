"""The parts of known libraries that neither read a file's content, write, start a program nor use the network.

A name covers all of its members, except those that the tables give an action. Any other part is not followed.
"""

import re

from plugproof.analysis.code.tables import dotted

PYTHON = dotted(
    """__future__ abc argparse array ast atexit base64 binascii bisect calendar cmath collections colorsys concurrent
    contextlib contextvars copy csv dataclasses datetime decimal difflib email enum errno fcntl fnmatch fractions
    functools gc getopt graphlib hashlib heapq hmac html inspect ipaddress itertools json keyword locale logging math
    numbers operator optparse platform pprint queue random re reprlib secrets select selectors shlex signal stat
    statistics string struct sys textwrap threading time tomllib traceback types typing unicodedata uuid warnings
    weakref zlib zoneinfo builtins configparser os.path posixpath ntpath urllib.parse urllib.error msvcrt.locking
    os.name|sep|pathsep|curdir|getpid|getppid|getuid|geteuid|getgid|getlogin|uname|cpu_count|urandom|isatty|umask
    os.stat|lstat|fstat|access|close|fsync|read|lseek|dup|dup2|pipe|chdir|strerror|fsencode|fsdecode|getloadavg
    os.get_terminal_size|set_blocking|PathLike|fchmod|ftruncate|statvfs|waitpid|setsid|getpgid
    shutil.which|get_terminal_size|disk_usage|ignore_patterns|copyfileobj glob.escape getpass.getuser
    io.StringIO|BytesIO|BufferedReader|BufferedWriter codecs.encode|decode|lookup|getwriter|getreader
    gzip.compress|decompress bz2.compress|decompress lzma.compress|decompress plistlib.load|loads|dump|dumps
    pathlib.PurePosixPath|PureWindowsPath pickle.dump|dumps mimetypes.guess_type|guess_extension sqlite3.Row
    subprocess.CompletedProcess|list2cmdline zipfile.ZipInfo importlib.util.find_spec importlib.metadata
    socket.gethostname|settimeout|setsockopt|setdefaulttimeout|setblocking|close|shutdown|send|sendall|recv|timeout
    socket.inet_aton|inet_ntoa|inet_pton ssl.create_default_context http.HTTPStatus http.cookies
    asyncio.sleep|gather|wait|create_task|ensure_future|as_completed|to_thread|timeout|Lock|Event|Queue|Semaphore
    loop.run_until_complete|run_in_executor|create_task|time|close|add_signal_handler|remove_signal_handler
    xml.sax.saxutils xml.dom.minidom.parseString document.getroot|find|findall|findtext|iter|iterfind
    xml.etree.ElementTree.fromstring|tostring|Element|SubElement|indent|register_namespace
    urllib.request.pathname2url|url2pathname requests.exceptions|utils|auth|adapters|headers|mount|close
    httpx.Timeout|Limits|close|aclose aiohttp.ClientTimeout|TCPConnector|close urllib3.disable_warnings|exceptions|util
    yaml ruamel toml tomli tomlkit tomli_w rich click colorama termcolor tabulate tqdm dateutil pytz typing_extensions
    pydantic attr attrs packaging regex orjson ujson jsonschema markdown bs4 bashlex chardet certifi"""
)
JAVASCRIPT = dotted(
    """assert async_hooks buffer console constants crypto events os path perf_hooks punycode querystring readline
    stream string_decoder timers tty url util zlib http.STATUS_CODES|Agent https.Agent module.builtinModules|isBuiltin
    fs.existsSync|exists|statSync|stat|lstatSync|lstat|fstatSync|fstat|accessSync|access|closeSync|close|constants
    fs.fsyncSync|fsync|fdatasyncSync|read|realpathSync|statfsSync|fchmodSync|ftruncateSync net.isIP|isIPv4|isIPv6
    process.on|once|off|removeListener|removeAllListeners|emit|emitWarning|nextTick|hrtime|uptime|memoryUsage|cpuUsage
    process.platform|arch|pid|ppid|version|versions|getuid|geteuid|getgid|umask|chdir|exitCode|title|execArgv|argv0
    Bun.sleep|sleepSync|hash|which|argv|version|CryptoHasher axios.isAxiosError|interceptors|defaults
    yaml js-yaml chalk picocolors kleur colors zod ajv semver minimatch picomatch micromatch lodash uuid commander
    minimist yargs json5 jsonc-parser toml gray-matter shell-quote"""
)


def is_harmless(name: str, listed: frozenset[str]) -> bool:
    """Exceptions are harmless in any library."""
    parts = re.split("[./]", name)
    if any(re.fullmatch(r"\w*(?:[eE]rror|Exception|Expired|Warning)|__(?:name|version|file)__", p) for p in parts):
        return True
    return any(".".join(parts[:length]) in listed for length in range(1, len(parts) + 1))
