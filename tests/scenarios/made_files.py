"""Small files in the binary and nested formats, made to order."""

import base64
import json
import struct
from pathlib import Path

import numpy as np

TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 2, 3]]
_CODES = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "float32": 5126}
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Gltf:
    """Mesh 0 is `TRIANGLE`, and so is accessor 0."""

    def __init__(self):
        self.data = b""
        self.root = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": [], "meshes": []}
        self.mesh({"attributes": {"POSITION": self.accessor(TRIANGLE)}})

    def view(self, values, **more):
        place = {"buffer": 0, "byteOffset": len(self.data), "byteLength": values.nbytes}
        self.data += values.tobytes() + bytes(-values.nbytes % 4)
        self.root["bufferViews"].append(place | more)
        return len(self.root["bufferViews"]) - 1

    def accessor(self, values, dtype="float32", **more):
        values = np.array(values, dtype).reshape(len(values), -1)
        about = {"componentType": _CODES[dtype], "type": _TYPES[values.shape[1]]}
        about |= {"count": len(values), "bufferView": self.view(values)} | more
        self.root["accessors"].append({key: v for key, v in about.items() if v is not None})
        return len(self.root["accessors"]) - 1

    def mesh(self, *primitives, **more):
        self.root["meshes"].append({"primitives": list(primitives)} | more)
        return len(self.root["meshes"]) - 1

    def save(self, nodes, name="a.gltf", **more):
        buffer = {"byteLength": len(self.data)}
        if name.endswith(".gltf"):
            buffer["uri"] = f"data:;base64,{base64.b64encode(self.data).decode()}"
        data = json.dumps(self.root | {"nodes": nodes, "buffers": [buffer]} | more).encode()
        if name.endswith(".glb"):
            data += b" " * (-len(data) % 4)
            chunks = struct.pack("<I4s", len(data), b"JSON") + data
            chunks += struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
            data = struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
        Path(name).write_bytes(data)
        return name


def instanced(mesh, **attributes):
    return {"mesh": mesh, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}


def ldtk_level(name, entity_x=0, **more):
    """It is 16 wide, and has one entity, one IntGrid cell, and a layer of pictures."""
    entity = {"__identifier": name, "px": [entity_x, 0], "__pivot": [0, 0], "width": 4, "height": 4}
    layers = [
        {"__identifier": "Things", "__type": "Entities", "entityInstances": [entity]},
        {"__identifier": "Walls", "__type": "IntGrid", "intGridCsv": [0, 1]},
        {"__identifier": "Moss", "__type": "AutoLayer"},
    ]
    grid = {"__pxTotalOffsetX": 0, "__pxTotalOffsetY": 0, "__cWid": 2, "__cHei": 1, "__gridSize": 8}
    level = {"identifier": name, "worldX": 100, "worldY": 0, "pxWid": 16}
    return level | {"layerInstances": [layer | grid for layer in layers]} | more
