"""Reads and forges checkpoints and deltas as docs/formats.md specifies them, with none of mxbridge's own readers."""

import json
import struct

import safetensors

from mxbridge._jvm import java_class

OF_THE_FILE = {"format", "format_version", "header_crc32c", "crc32c"}
OF_THE_CHAIN = {"id", "parent", "parent_step", "changed_rows", "changed_pending", "removed", "kept"}


def read(file):
    with safetensors.safe_open(file, "np") as stored:
        return stored.metadata(), {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118


def replay(*files):
    """The metadata and every key's bits, after a checkpoint and its deltas."""
    tables = {}
    for metadata, tensors in map(read, files):
        for prefix in [f"{name}/" for name in json.loads(metadata["tables"])] if "tables" in metadata else [""]:
            own = {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
            entries = tables.get(prefix, {})
            if "kept_keys" in own:
                entries = {key: entries[key] for key in own["kept_keys"].tolist()}
            for key in own.get("removed_keys", ()):
                entries.pop(int(key), None)
            rows = ["counts", "last_steps", "weights", *sorted(name for name in own if name.startswith("slot/"))]
            for keys, names in ("keys", rows), ("pending_keys", ["pending_counts", "pending_last_steps"]):
                columns = [own[name].view(f"i{own[name].itemsize}").tolist() for name in names]
                entries.update(zip(own[keys].tolist(), zip(*columns, strict=True), strict=True))
            tables[prefix] = entries
    shared = {name: value for name, value in metadata.items() if name.split("/")[-1] not in OF_THE_FILE | OF_THE_CHAIN}
    return shared, tables


def crc32c(data):
    checksum = java_class("java.util.zip.CRC32C")()
    checksum.update(bytes(data))
    return f"{checksum.getValue():08x}"


def rewrite(file, change):
    """Changes a file's header or data, and gives it the right checksums again."""
    raw = file.read_bytes()
    start = 8 + struct.unpack_from("<Q", raw)[0]
    header, data = json.loads(raw[8:start]), bytearray(raw[start:])
    metadata = header.pop("__metadata__")
    change(metadata, header, data)
    metadata["crc32c"] = json.dumps({name: crc32c(data[slice(*t["data_offsets"])]) for name, t in header.items()})
    text = json.dumps({"__metadata__": {**metadata, "header_crc32c": "0" * 8}, **header}, separators=(",", ":"))
    text = text.replace('"header_crc32c":"00000000', f'"header_crc32c":"{crc32c(text.encode())}')
    file.write_bytes(struct.pack("<Q", len(text)) + text.encode() + data)


def overwrite(tensor, values):
    def change(metadata, header, data):
        start = header[tensor]["data_offsets"][0]
        data[start : start + values.nbytes] = values.tobytes()

    return change
