"""From the event loop to a thread."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from irls.support.cancellation import run_until

T = TypeVar("T")


async def run_in(pool: ThreadPoolExecutor, work: Callable[[], T], urgent: bool) -> T:
    """If the caller is cancelled, the work stops at its next checkpoint."""
    cancelled = threading.Event()
    try:
        return await asyncio.get_running_loop().run_in_executor(
            pool, run_until, cancelled, work, urgent
        )
    finally:
        cancelled.set()
