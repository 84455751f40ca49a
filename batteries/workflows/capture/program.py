"""Running the user's command as if they had typed it alone, and waiting to be stopped."""

import asyncio
import os
import shutil
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from batteries.base.errors import BadInput

#: It is too short to be taken for a secret.
_PLACEHOLDER_KEY = "none"


def environment_for(environment: Mapping[str, str], url: str, *, offline: bool) -> dict[str, str]:
    """Point an environment at a capture. Offline, it gains a placeholder, since SDKs do not start without a key."""
    changed = {**environment, "TYPESAFE_BASE_URL": url}
    if offline and not changed.get("TYPESAFE_API_KEY", "").strip():
        changed["TYPESAFE_API_KEY"] = _PLACEHOLDER_KEY
    if any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in changed):
        # A proxy would carry the key off this machine, unencrypted.
        for name in ("no_proxy", "NO_PROXY"):
            hosts = environment.get(name) or environment.get(name.swapcase(), "")
            changed[name] = hosts if hosts == "*" else f"{hosts},127.0.0.1".lstrip(",")
    return changed


def find(command: Sequence[str]) -> str:
    """Find a command's program."""
    if found := shutil.which(command[0]):
        return found
    advice = " Write it without quotes around the whole." if " " in command[0] else ""
    raise BadInput(f"“{command[0]}” is not a program that can be run.{advice}")


async def run(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Run a command on this process's own streams, pass signals on, and give its exit code as a shell would."""
    received: asyncio.Queue[int] = asyncio.Queue()

    async def pass_on() -> None:
        while True:
            number = await received.get()
            if not _typed(number):
                with suppress(ProcessLookupError):
                    child.send_signal(number)

    with _catching(received.put_nowait, "SIGQUIT", "SIGUSR1", "SIGUSR2"):
        child = await asyncio.create_subprocess_exec(
            *command, executable=find(command), env=environment, close_fds=False
        )
        passing = asyncio.create_task(pass_on())
        code = await child.wait()
        passing.cancel()
    return code if code >= 0 else 128 - code


async def until_stopped(on_ready: Callable[[], None]) -> None:
    """Wait for Ctrl-C or another signal to stop."""
    stopped = asyncio.Event()
    with _catching(lambda _: stopped.set()):
        on_ready()
        await stopped.wait()


@contextmanager
def _catching(handle: Callable[[int], None], *more: str) -> Iterator[None]:
    """Handle the signals to stop, and some more, unless they are ignored, as under nohup."""
    loop = asyncio.get_running_loop()
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", *more) if hasattr(signal, name)]
    before = {number: handler for number in numbers if (handler := signal.getsignal(number)) is not signal.SIG_IGN}
    for number in before:
        signal.signal(number, lambda number, _: loop.call_soon_threadsafe(handle, number))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _typed(number: int) -> bool:
    """Tell whether a signal came from the keyboard, and so has reached the command already."""
    if os.name == "nt":
        return number == signal.SIGINT
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return number in (signal.SIGINT, signal.SIGQUIT) and os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
