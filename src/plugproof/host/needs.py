"""What a user's machine lacks until someone installs it, and where Claude Code keeps its own files."""

# Programs that come with neither Claude Code nor a stock system, and where they are absent.
_EVERYWHERE = "yq rg fd ag sd gron dasel jo bun bunx deno uv uvx pipx poetry tsx ts-node gsed ggrep sponge"
EXTRA_PROGRAMS = {
    **dict.fromkeys(_EVERYWHERE.split(), "a stock machine"),
    "gawk": "stock macOS",
    "jq": "Windows, macOS before 15 or many Linux systems",
}
# What else a README may call a program: the package that it comes in.
PROGRAM_PACKAGES = {"rg": "ripgrep", "bunx": "bun", "uvx": "uv", "sponge": "moreutils", "gsed": "gnu-sed"}

# Python packages that are installed under another name than the one that is imported.
DISTRIBUTIONS = {
    "yaml": "PyYAML",
    "PIL": "Pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "dotenv": "python-dotenv",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "pptx": "python-pptx",
    "frontmatter": "python-frontmatter",
    "magic": "python-magic",
    "slugify": "python-slugify",
    "fitz": "PyMuPDF",
    "git": "GitPython",
    "github": "PyGithub",
    "jwt": "PyJWT",
    "serial": "pyserial",
    "Crypto": "pycryptodome",
    "Bio": "biopython",
    "OpenSSL": "pyOpenSSL",
    "attr": "attrs",
    "ruamel": "ruamel.yaml",
    "googleapiclient": "google-api-python-client",
    "win32com": "pywin32",
    "win32api": "pywin32",
    "pkg_resources": "setuptools",
}
# Many packages bring these with them.
BROUGHT_ALONG = frozenset(
    """numpy pandas scipy matplotlib sklearn torch six typing_extensions pydantic packaging attr certifi urllib3 httpx
    anyio starlette uvicorn lxml PIL dateutil pytz tqdm click jinja2 requests google botocore""".split()  # noqa: SIM905
)
# Names that also come up in prose which declares nothing.
ORDINARY_WORDS = frozenset(
    """requests rich click markdown toml yaml anthropic mcp openai packaging regex git github google docx pptx magic
    serial frontmatter schedule keyboard six attr dotenv commander glob open colors diff""".split()  # noqa: SIM905
)
# Some versions of Python have these, so `sys.stdlib_module_names` of ours does not settle it.
SOMETIMES_STANDARD = frozenset(
    """aifc annotationlib asynchat asyncore audioop binhex cgi cgitb chunk compression crypt distutils formatter imghdr
    imp lib2to3 mailcap msilib nis nntplib ossaudiodev parser pipes smtpd sndhdr spwd sunau symbol telnetlib test uu
    xdrlib __main__""".split()  # noqa: SIM905
)

# What Claude Code itself keeps in ~/.claude. All of it moves with CLAUDE_CONFIG_DIR.
CONFIG_ENTRIES = frozenset(
    """settings.json .credentials.json CLAUDE.md keybindings.json history.jsonl stats-cache.json projects plugins skills
    agents commands rules output-styles plans tasks teams file-history shell-snapshots""".split()  # noqa: SIM905
)
