"""Takes a saved file apart, and puts it together again with valid checksums."""

import json
import math
import zipfile
import zlib
from dataclasses import dataclass

import numpy as np


@dataclass
class Parts:
    manifest: dict
    objects: list
    arrays: list

    @classmethod
    def of(cls, path):
        """Reads the file as docs/file-formats.md describes it, without the product's own reader."""
        with zipfile.ZipFile(path) as archive:
            manifest, content = (json.loads(archive.read(name)) for name in ("manifest.json", "content.json"))
            raw = archive.read("arrays.bin")
        arrays, offset = [], 0
        for layout in content["arrays"]:
            flat = np.frombuffer(raw, layout["type"], math.prod(layout["shape"]), offset)
            arrays.append(flat.reshape(layout["shape"], order=layout["order"]).copy("K"))
            offset += flat.nbytes
        return cls(manifest, content["objects"], arrays)

    def fields(self, record):
        return next(entry["fields"] for entry in self.objects if entry.get("record") == record)

    def write(self, path, layouts=None, content=None, raw=None, compression=zipfile.ZIP_STORED):
        orders = ["C" if array.flags.c_contiguous else "F" for array in self.arrays]
        pairs = list(zip(self.arrays, orders, strict=True))
        layouts = layouts or [{"type": a.dtype.name, "shape": a.shape, "order": order} for a, order in pairs]
        members = {
            "content.json": content or json.dumps({"arrays": layouts, "objects": self.objects}).encode(),
            "arrays.bin": raw or b"".join(array.tobytes(order) for array, order in pairs),
        }
        checksums = {name: zlib.crc32(data) for name, data in members.items()}
        members["manifest.json"] = json.dumps({**self.manifest, "checksums": checksums})
        with zipfile.ZipFile(path, "w", compression, compresslevel=1) as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        return path
