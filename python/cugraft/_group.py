"""The ranks of a `torch.distributed` group that draw one picture.

Before each collective the ranks tell each other whether they have failed, so one rank's error never leaves the others
waiting.
"""

from __future__ import annotations

import sys
from typing import Any

from . import _native
from ._array import Array


class Group:
    def __init__(self, group: Any) -> None:
        self._torch: Any = sys.modules.get("torch")
        if self._torch is None or not isinstance(group, self._torch.distributed.ProcessGroup):
            raise TypeError(f"`group` must be a group such as `torch.distributed.group.WORLD`, not {group!r}")
        self._distributed = self._torch.distributed
        self._group = group
        self._is_usable = True
        self.rank: int = self._distributed.get_rank(group)

    def gather(self, own: Any, failure: str | None = None) -> list[Any]:
        """Every rank's value. It raises if another rank has failed."""
        replies: list[Any] = [None] * self._distributed.get_world_size(self._group)
        self._is_usable = False
        self._distributed.all_gather_object(replies, (failure, own), self._group)
        for rank, (reported, _) in enumerate(replies):
            if reported is not None and failure is None:
                raise _native.Error(f"rank {rank} cannot draw its part: {reported}")
        self._is_usable = failure is None
        return [value for _, value in replies]

    def report(self, error: Exception) -> None:
        """Tells the other ranks, unless they know."""
        if self._is_usable:
            self.gather(None, str(error))

    def reduce(self, array: _native.Array, operation: str) -> None:
        self.gather(None)
        self._all_reduce(self._torch.from_dlpack(Array(array)), operation)

    def select(self, keys: _native.Array, arrays: list[_native.Array]) -> None:
        """Gives each row of the arrays the values of the rank whose key for it is greatest."""
        self.gather(None)
        own = self._torch.from_dlpack(Array(keys))
        greatest = own.clone()
        self._all_reduce(greatest, "MAX")
        for array in arrays:
            values = self._torch.from_dlpack(Array(array))
            self._all_reduce(values.masked_fill_((own != greatest)[:, None], 0), "SUM")

    def _all_reduce(self, tensor: Any, operation: str) -> None:
        self._is_usable = False
        self._distributed.all_reduce(tensor, getattr(self._distributed.ReduceOp, operation), self._group)
        if tensor.is_cuda:
            self._torch.cuda.current_stream(tensor.device).synchronize()
        self._is_usable = True
