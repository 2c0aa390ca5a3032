"""What well-known programs do, by subcommand where that matters. What is not listed is an outside program."""

from typing import NamedTuple

NPM_REGISTRY, PYTHON_INDEX = "the npm registry", "the Python package index"

# They touch nothing. They are no effect at all.
HARMLESS = frozenset(
    """echo printf basename dirname tr pwd seq expr sleep true false test [ which where where.exe type uname id whoami
    realpath readlink cygpath wslpath tput yes wait nproc tty locale getconf uuidgen sw_vers clear sync
    greadlink grealpath logname groups""".split()  # noqa: SIM905
)
# They change the paths among their operands, and are graded on those alone. Each has its options that take a value.
WRITERS = {
    **dict.fromkeys(("rm", "rmdir", "tee", "unlink", "chmod", "chown", "mkfifo"), ""),
    **dict.fromkeys(("cp", "mv", "ln"), "-S"),
    "mkdir": "-m",
    "touch": "-d -t -r",
    "truncate": "-s",
    "install": "-m -o -g",
}


class Program(NamedTuple):
    """Lists of subcommands. `*` stands for any that is not listed, and `-` for none at all."""

    local: str = ""  # they stay on this machine
    network: str = ""  # they contact the addresses among the arguments, or `host`
    packages: str = ""  # they fetch outside code from `host`, and may run it
    host: str = ""  # empty when it is the user's own, such as a git remote
    valued: str = ""  # options that take a value, which is then no subcommand and no address
    runs: str = ""  # options and words with which it starts a command that is not followed
    writes: str = ""  # options whose value is a path that is written
    reads: str = ""
    needs_address: bool = False  # the plugin chooses the host, so one that is not known is a gap
    ecosystem: str = ""


def _each(names: str, program: Program) -> dict[str, Program]:
    return dict.fromkeys(names.split(), program)


_GIT = Program(
    local="""status diff log show rev-parse rev-list branch add commit checkout switch restore reset stash tag config
    ls-files ls-tree cat-file check-ignore check-attr describe blame grep merge merge-base rebase cherry-pick revert
    symbolic-ref show-ref for-each-ref name-rev shortlog reflog worktree init mv rm clean apply am format-patch notes
    diff-index diff-tree diff-files update-index update-ref hash-object write-tree read-tree commit-tree count-objects
    var version gc prune fsck cherry range-diff whatchanged show-branch check-ref-format interpret-trailers stripspace
    merge-tree merge-file sparse-checkout bundle patch-id verify-commit verify-tag help -""",
    network="push pull fetch clone ls-remote submodule archive lfs remote",
    valued="-C -c --git-dir --work-tree --namespace -m --message -b --branch --depth",
    runs="--exec foreach --upload-pack --receive-pack --extcmd --open-files-in-pager",
    writes="--output",
)
_CURL_VALUED = """-H --header -d --data --data-raw --data-binary --data-urlencode --json -e --referer -X --request -u
    --user -A --user-agent -m --max-time --connect-timeout -w --write-out -F --form --form-string --retry --retry-delay
    --retry-max-time -b --cookie --max-filesize --max-redirs --cacert --cert --key --proto --proto-redir --noproxy -r
    --range --limit-rate --oauth2-bearer -z --unix-socket -C --speed-limit --speed-time"""
_NODE_PACKAGES = Program(
    local="ls list root prefix bin config get why explain version -v",
    network="view info show publish audit outdated search whoami ping",
    packages="install i ci add update up upgrade exec dlx x create init rebuild link",
    host=NPM_REGISTRY,
    valued="--prefix -C --cwd --dir --registry --loglevel -w --workspace --filter",
    ecosystem="npm",
)
_PYTHON_PACKAGES = Program(
    local="show list freeze check venv config cache env",
    network="index",
    packages="*",
    host=PYTHON_INDEX,
    ecosystem="pypi",
)
PROGRAMS = {
    "git": _GIT,
    "gh": Program(network="*", host="api.github.com", runs="extension ext alias codespace copilot"),
    "curl": Program(
        network="*",
        valued=_CURL_VALUED,
        runs="-K --config",
        writes="-o --output -D --dump-header -c --cookie-jar",
        reads="-T --upload-file",
        needs_address=True,
    ),
    "wget": Program(
        network="*",
        valued="--header --post-data -T --timeout -t --tries -U --user-agent --method --body-data",
        runs="-e --execute -i --input-file",
        writes="-O --output-document -o -P",
        reads="--post-file --body-file",
        needs_address=True,
    ),
    **_each("ping dig nslookup host telnet http https", Program(network="*", valued="-c -W -w -t", needs_address=True)),
    **_each("nc ncat", Program(network="*", valued="-w -p -q -i", runs="-e -c --exec --sh-exec", needs_address=True)),
    **_each("ssh scp sftp", Program(network="*", valued="-p -P -l -o -F -J -L -R", reads="-i", needs_address=True)),
    **_each("mail sendmail ftp", Program(network="*")),
    **_each("aws gcloud gsutil bq az kubectl helm glab rclone op vault psql mysql redis-cli", Program(network="*")),
    **_each("npm pnpm bun", _NODE_PACKAGES),
    "yarn": _NODE_PACKAGES._replace(packages=_NODE_PACKAGES.packages + " -"),
    **_each("npx bunx pnpx", Program(packages="*", host=NPM_REGISTRY, ecosystem="npm")),
    **_each("uvx pipx", Program(packages="*", host=PYTHON_INDEX, ecosystem="pypi")),
    **_each("pip uv poetry pipenv pdm hatch rye", _PYTHON_PACKAGES),
    **_each("brew apt apt-get dnf yum apk gem bundle composer conda winget choco", Program("list --prefix", "", "*")),
    "cargo": Program(local="fmt metadata", packages="*"),
    "go": Program(local="fmt env version", packages="*"),
    **_each(
        "docker podman", Program("ps images inspect logs info version stats", "push login", "*", ecosystem="docker")
    ),
    "terraform": Program(local="fmt version", packages="*"),
    # Formatters and linters, which read and may rewrite the files that they are given
    **_each(
        """prettier biome dprint eslint stylelint markdownlint markdownlint-cli2 oxlint tsc black isort ruff flake8
        pylint mypy pyright autopep8 yapf bandit gofmt goimports rustfmt clang-format swiftformat swiftlint ktlint shfmt
        shellcheck hadolint yamllint actionlint rubocop stylua taplo codespell gitleaks xmllint json.tool py_compile
        compileall venv ensurepip""",
        Program(local="*"),
    ),
    # Notifiers, sound and the clipboard
    **_each(
        "notify-send terminal-notifier afplay aplay paplay say espeak spd-say pbcopy xclip xsel wl-copy clip logger",
        Program(local="*", runs="-execute"),
    ),
    "osascript": Program(local="*", runs="shell"),
    **_each("open xdg-open", Program(local="*", runs="-a -b")),
    # Looking at the machine, and signals
    **_each(
        "ps pgrep pidof lsof kill pkill killall taskkill tasklist uptime free vm_stat sysctl netstat ss stty getent",
        Program(local="*"),
    ),
    **_each(
        "tar gzip gunzip zip unzip zcat bzip2 xz zstd patch sqlite3 pdftotext pdftoppm",
        Program(local="*", runs="--to-command --use-compress-program -I --checkpoint-action .shell .system"),
    ),
    "openssl": Program(local="rand dgst base64 enc x509 version sha256 sha1 md5", network="s_client"),
    "rsync": Program(local="*", runs="-e --rsh"),
    **_each("sudo doas su", Program(local="*")),
    **_each("vercel netlify firebase wrangler flyctl heroku socat", Program(network="*", runs="*")),
    "claude": Program(),
}
