"""Runs first inside the sandbox: opens the model's port on the sandbox's own loopback, hands it out, and goes on.

It is started as `python -IS -c`, so it uses built-in modules only. Arguments: a socket's descriptor, then a command.
"""

import _socket
import os
import sys

if __name__ == "__main__":
    listener = _socket.socket()
    listener.bind(("127.0.0.1", 0))
    listener.listen(64)
    outside = _socket.socket(fileno=int(sys.argv[1]))
    outside.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener.fileno().to_bytes(4, sys.byteorder))])
    outside.close()
    os.environ["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{listener.getsockname()[1]}"
    os.execvp(sys.argv[2], sys.argv[2:])
