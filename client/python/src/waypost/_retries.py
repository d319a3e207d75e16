"""Which endpoint a call tries next, and when. It does no waiting itself, so that both clients can share it."""

import random
import threading
import time
from dataclasses import dataclass

import grpc

from waypost import errors

# Seconds for which an endpoint that failed is passed over, if there is another.
_REST = 2.0
_MAX_DEADLINE = 24 * 3600.0


@dataclass(frozen=True)
class Retries:
    """For calls that meet an unreachable or overloaded server. Other errors are not retried."""

    attempts: int = 5
    """The most tries; 1 turns retries off."""
    first_backoff: float = 0.02
    """The pause in seconds, once every endpoint has failed. It doubles up to `max_backoff`, with jitter."""
    max_backoff: float = 1.0


class Replicas:
    """Takes turns among the endpoints that answer."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self._turn = random.randrange(len(names))
        self._resting_until: dict[int, float] = {}
        self._lock = threading.Lock()

    def pick(self, deadline: float) -> int:
        with self._lock:
            order = [(self._turn + step) % len(self.names) for step in range(len(self.names))]
            picked = next((own for own in order if self._resting_until.get(own, 0) <= time.monotonic()), order[0])
            self._turn = picked + 1
            # A server that hangs costs each call its whole deadline, so only this one may find out.
            if picked in self._resting_until:
                self._resting_until[picked] = deadline
            return picked

    def wake(self, replica: int) -> None:
        with self._lock:
            self._resting_until.pop(replica, None)

    def failed(self, replica: int, cause: grpc.RpcError) -> errors.WaypostError:
        error = errors._from_grpc(cause, self.names[replica])
        if isinstance(error, errors.UnavailableError | errors.DeadlineExceededError):
            with self._lock:
                self._resting_until[replica] = time.monotonic() + _REST
        else:
            self.wake(replica)
        return error


class Attempts:
    """The tries of one call."""

    def __init__(self, replicas: Replicas, retries: Retries, seconds: float) -> None:
        self._replicas, self._retries = replicas, retries
        self._deadline = time.monotonic() + min(seconds, _MAX_DEADLINE)
        self._tried, self._backoff = 0, retries.first_backoff
        self.replica = replicas.pick(self._deadline)

    def time_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0.0)

    def succeeded(self) -> None:
        self._replicas.wake(self.replica)

    def failed(self, cause: grpc.RpcError) -> float:
        """Moves on to the next replica and returns the pause before trying it, or else raises the call's error."""
        error, count = self._replicas.failed(self.replica, cause), len(self._replicas.names)
        self._tried += 1
        is_passing = isinstance(error, errors.UnavailableError | errors.OverloadedError)
        pause = 0.0
        if self._tried % count == 0:
            pause = self._backoff * random.uniform(0.5, 1.0)
            self._backoff = min(2 * self._backoff, self._retries.max_backoff)
        if error.reason is None and self.time_left() == 0:
            message = f"{self._replicas.names[self.replica]}: no answer before the deadline"
            raise errors.DeadlineExceededError(grpc.StatusCode.DEADLINE_EXCEEDED, None, message) from None
        if not is_passing or self._tried >= self._retries.attempts or pause >= self.time_left():
            raise error from None
        self.replica = (self.replica + 1) % count
        return pause
