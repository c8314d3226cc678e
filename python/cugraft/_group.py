"""The ranks of a `torch.distributed` group that draw one picture.

Before each collective the ranks tell each other whether they have failed, so one rank's error never leaves the others
waiting.
"""

from __future__ import annotations

import sys
from typing import Any

from . import _native
from ._array import Array
from ._picture import Picture, Wanted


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

    def check_same(self, wanted: Wanted) -> None:
        if len(set(self.gather(tuple(wanted)))) > 1:
            raise ValueError("every rank needs the same `outputs` and `antialias`")

    def reduce(self, array: _native.Array, operation: str) -> None:
        self.gather(None)
        self._all_reduce(self._torch.from_dlpack(Array(array)), operation)

    def join_outputs(self, picture: Picture) -> None:
        """Gives each pixel the depth, the normal and the id of the rank whose surface is nearest."""
        self.gather(None)
        if picture.depth is None:
            return
        depth = self._torch.from_dlpack(picture.depth)
        own = depth.clone()
        self._all_reduce(depth, "MIN")
        winner = self._torch.where(own == depth, self.rank, -1).int()
        self._all_reduce(winner, "MAX")
        for array in (picture.normals, picture.ids):
            if array is not None:
                values = self._torch.from_dlpack(array)
                values[winner != self.rank] = 0
                self._all_reduce(values, "SUM")

    def _all_reduce(self, tensor: Any, operation: str) -> None:
        self._is_usable = False
        self._distributed.all_reduce(tensor, getattr(self._distributed.ReduceOp, operation), self._group)
        if tensor.is_cuda:
            self._torch.cuda.current_stream(tensor.device).synchronize()
        self._is_usable = True
