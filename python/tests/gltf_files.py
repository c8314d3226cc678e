"""Writes glTF files from arrays."""

import base64
import io
import json
import struct

import numpy as np
import PIL.Image

COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Gltf:
    """Each method adds something to the document, and returns its index."""

    def __init__(self):
        self.json = {"asset": {"version": "2.0"}}
        self.data = b""

    def add(self, kind, **fields):
        self.json.setdefault(kind, []).append(fields)
        return len(self.json[kind]) - 1

    def view(self, data, **fields):
        offset = len(self.data)
        self.data += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=offset, byteLength=len(data), **fields)

    def accessor(self, values, dtype="float32", **fields):
        """Rows of several numbers lie apart, with other bytes before each."""
        values = np.asarray(values, dtype).reshape(len(values), -1)
        if values.shape[1] in (1, 16):
            view = self.view(values.tobytes())
        else:
            rows = np.pad(values, [(0, 0), (4, 4 - values.shape[1])], constant_values=7)
            view = self.view(rows.tobytes(), byteStride=rows[0].nbytes)
            fields["byteOffset"] = 4 * values.itemsize
        kind = {"componentType": COMPONENTS[dtype], "type": TYPES[values.shape[1]]}
        return self.add("accessors", bufferView=view, count=len(values), **kind, **fields)

    def mesh(self, vertices, indices=None, attributes=None, **fields):
        """`vertices` and each of the further `attributes` is an array or an accessor."""
        given = {"POSITION": vertices, **(attributes or {})}
        accessors = {name: it if isinstance(it, int) else self.accessor(it) for name, it in given.items()}
        if indices is not None:
            fields["indices"] = self.accessor(np.ravel(indices), "uint16")
        return self.add("meshes", primitives=[{"attributes": accessors, **fields}])

    def texture(self, texels, **sampler):
        file = io.BytesIO()
        PIL.Image.fromarray(texels).save(file, "png")
        image = self.add("images", bufferView=self.view(file.getvalue()), mimeType="image/png")
        return self.add("textures", source=image, sampler=self.add("samplers", **sampler))

    def unlit(self, pbr, **fields):
        return self.add("materials", pbrMetallicRoughness=pbr, extensions={"KHR_materials_unlit": {}}, **fields)

    def document(self, uri=None):
        """Its buffer is a data URI, unless `uri` names a file. With no scenes, it gets one of all the root nodes."""
        nodes = self.json.get("nodes", [])
        children = {child for node in nodes for child in node.get("children", [])}
        scene = {"nodes": [index for index in range(len(nodes)) if index not in children]}
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        return {"scenes": [scene], "buffers": [{"byteLength": len(self.data), "uri": uri}], **self.json}

    def save(self, path):
        document = self.document()
        if path.suffix == ".gltf":
            path.write_text(json.dumps(document))
            return path
        del document["buffers"][0]["uri"]
        text = json.dumps(document).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I", len(text)) + b"JSON" + text + struct.pack("<I", len(self.data)) + b"BIN\0" + self.data
        )
        path.write_bytes(b"glTF" + struct.pack("<II", 2, 12 + len(chunks)) + chunks)
        return path
