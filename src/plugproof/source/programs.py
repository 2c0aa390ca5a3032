"""Find the user's programs, and never a plugin's file of the same name."""

import os

_WINDOWS_SUFFIXES = (".com", ".exe", ".bat", ".cmd")


def find_program(name: str, *, batch_files: bool = False) -> str | None:
    """Its absolute path, from the absolute folders of PATH.

    A bare name is not safe: Windows looks in the working folder first, for `shutil.which` too, and so does any system
    with an empty or relative step in PATH. Windows gives the arguments of a batch file to cmd.exe without escaping.
    """
    suffixes = _WINDOWS_SUFFIXES if os.name == "nt" else ("",)
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for path in (os.path.join(folder, name + suffix) for suffix in suffixes):
            if os.path.isfile(path) and os.access(path, os.X_OK) and (batch_files or not is_batch_file(path)):
                return path
    return None


def is_batch_file(path: str) -> bool:
    return path.lower().endswith((".bat", ".cmd"))
