"""Saves a model's tables in a folder: a checkpoint for each rank, and a manifest that names them.

Each save's files have new names, and the manifest is replaced last. So the folder always holds one whole save.
"""

from __future__ import annotations

import contextlib
import io
import json
import pickle
import re
import secrets
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn

from mxbridge._checks import FilePath
from mxbridge._jvm.classes import ShardBridge
from mxbridge._jvm.files import interruptible, replace_file
from mxbridge._tables.checkpoint import write_tables
from mxbridge.torch._gradients import TrainedTable, shared_ranks
from mxbridge.torch._modules import required_tables_of

FORMAT = "mxbridge.torch"
VERSION = 1
MANIFEST = "manifest.json"
_OWN_FILE = re.compile(r"tables-[0-9a-f]{16}-\d+\.safetensors|extra-[0-9a-f]{16}\.pt")


class _Manifest(NamedTuple):
    #: In the names of this save's files.
    id: str
    #: By name, the number of ranks that a table was split over.
    tables: dict[str, int]
    #: None if there is no extra.
    extra_crc32: int | None

    def shards(self, ranks: int) -> list[str]:
        return [f"tables-{self.id}-{rank}.safetensors" for rank in range(ranks)]

    @property
    def extra(self) -> str:
        return f"extra-{self.id}.pt"

    @property
    def files(self) -> list[str]:
        return self.shards(max(self.tables.values())) + [self.extra] * (self.extra_crc32 is not None)


def save(model: nn.Module, folder: FilePath, *, extra: Any = None) -> None:
    """Streams a model's tables into a folder, and replaces the save that is there whole or not at all.

    If tables are sharded, all ranks call this, and each writes its own shard to the one folder that all can reach.

    Args:
        model: Its tables are saved under their names in it, with their slots, counts and steps.
        folder: Created if need be. Other files in it are left alone.
        extra: What else belongs to this moment, such as dense ``state_dict``s and the epoch, for :func:`load` to
            return. It may hold what ``torch.load(weights_only=True)`` reads. Rank 0's is kept.
    """
    tables, path = required_tables_of(model), Path(folder)
    ranks = shared_ranks(tables.values())
    with ranks.together(f"save, of {list(tables)}"):
        path.mkdir(parents=True, exist_ok=True)
        if ranks.rank == 0 and (path / MANIFEST).exists():
            _read_manifest(path)  # refuses to replace a stranger's file
        contents = None if extra is None or ranks.rank else _serialized(extra)
    sizes = {name: each.ranks.size for name, each in tables.items()}
    checksum = None if contents is None else zlib.crc32(contents)
    manifest = ranks.gather(_Manifest(secrets.token_hex(8), sizes, checksum))[0]
    own = path / manifest.shards(ranks.size)[ranks.rank]
    try:
        with ranks.together("save's shards"):
            shards = {name: each.table for name, each in tables.items() if ranks.rank < each.ranks.size}
            write_tables(own, shards, "ASIDE")  # the next save deletes this file, so no delta may need it
            if contents is not None:
                replace_file(path / manifest.extra, contents)
    except BaseException:
        own.unlink(missing_ok=True)
        raise
    with ranks.together("save's manifest"):
        if ranks.rank == 0:
            _commit(path, manifest)


def load(model: nn.Module, folder: FilePath) -> Any:
    """Replaces the contents of a model's tables by those that :func:`save` wrote, on any number of ranks.

    Each rank streams only the files that hold its keys. If any cannot, no table changes. Tables keep their own
    settings, and must have the saved names, dims and slots.

    Returns:
        The save's ``extra``.
    """
    tables, path, bridge = required_tables_of(model), Path(folder), ShardBridge()
    ranks = shared_ranks(tables.values())
    with contextlib.closing(bridge.load()) as staged:
        with ranks.together(f"load, of {list(tables)}"), interruptible():
            manifest = _read_manifest(path)
            if manifest.tables.keys() != tables.keys():
                raise ValueError(f"{path} holds the tables {list(manifest.tables)}, but the model has {list(tables)}")
            for (saved, rank, size), some in _by_split(tables, manifest).items():
                bridge.read_files(staged, some, path, manifest.shards(saved), bridge.shard(rank, size))
            extra = _read_extra(path, manifest)
        if len(set(ranks.gather(manifest.id))) > 1:
            raise ValueError(f"the ranks found different saves in {path}: give them one folder that all can reach")
        staged.commit()
    return extra


def _by_split(tables: Mapping[str, TrainedTable], manifest: _Manifest) -> dict[tuple[int, int, int], dict[str, Any]]:
    """Tables that come from the same files and keep the same keys are read together."""
    splits: dict[tuple[int, int, int], dict[str, Any]] = {}
    for name, each in tables.items():
        splits.setdefault((manifest.tables[name], each.ranks.rank, each.ranks.size), {})[name] = each.table._java
    return splits


def _commit(folder: Path, manifest: _Manifest) -> None:
    if missing := [name for name in manifest.files if not (folder / name).exists()]:
        raise FileNotFoundError(f"rank 0 cannot see {missing} in {folder}: save to a folder that all ranks share")
    fields = {"format": FORMAT, "format_version": VERSION, **manifest._asdict()}
    replace_file(folder / MANIFEST, json.dumps(fields, indent=2).encode() + b"\n")
    for file in folder.iterdir():  # the last save's, and those of any that was killed
        if _OWN_FILE.fullmatch(file.name) and manifest.id not in file.name:
            with contextlib.suppress(OSError):
                file.unlink()


def _read_manifest(folder: Path) -> _Manifest:
    file = folder / MANIFEST
    if not file.is_file():
        raise FileNotFoundError(f"{folder} holds no save of mxbridge.torch: it has no {MANIFEST}")
    try:
        fields = json.loads(file.read_bytes())
    except ValueError:
        fields = None
    match fields:
        case {"format": "mxbridge.torch", "format_version": int(version)} if version > VERSION:
            raise ValueError(
                f"{file} has format version {version}, newer than this release's {VERSION}: upgrade mxbridge"
            )
        case {"format": "mxbridge.torch", "id": str(name), "tables": dict(tables), "extra_crc32": int() | None as crc}:
            if re.fullmatch("[0-9a-f]{16}", name) and all(type(n) is int and 0 < n <= 2**20 for n in tables.values()):
                return _Manifest(name, tables, crc)
    raise ValueError(f"{file} is damaged, or is not the manifest of a save of mxbridge.torch: use another folder")


def _serialized(extra: object) -> bytes:
    buffer = io.BytesIO()
    torch.save(extra, buffer)
    try:
        torch.load(io.BytesIO(buffer.getbuffer()), map_location="meta", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ValueError("extra may hold only tensors and plain values, or it could not be loaded again") from error
    return buffer.getvalue()


def _read_extra(folder: Path, manifest: _Manifest) -> Any:
    if manifest.extra_crc32 is None:
        return None
    contents = (folder / manifest.extra).read_bytes()
    if zlib.crc32(contents) != manifest.extra_crc32:
        raise ValueError(f"{folder / manifest.extra} is damaged: it does not match its checksum")
    return torch.load(io.BytesIO(contents), map_location="cpu", weights_only=True)
