"""Reads trimesh's geometry and scenes. The library is not imported here: it counts once the program has imported it."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np


def _is_instance(value: Any, module_name: str, class_name: str) -> bool:
    module = sys.modules.get(module_name)
    return module is not None and isinstance(value, getattr(module, class_name))


def is_scene(value: Any) -> bool:
    return _is_instance(value, "trimesh", "Scene")


def is_geometry(value: Any) -> bool:
    return "trimesh" in sys.modules and (
        _is_instance(value, "trimesh", "Trimesh")
        or _is_instance(value, "trimesh", "PointCloud")
        or _is_instance(value, "trimesh.path.path", "Path")
    )


def arrays(geometry: Any) -> tuple[str, dict[str, Any]]:
    """The kind of object that draws it, and that object's arrays."""
    if _is_instance(geometry, "trimesh", "PointCloud"):
        colours = {"vertex_colors": geometry.colors} if len(geometry.colors) else {}
        return "Points", {"vertices": geometry.vertices, **colours}
    if not _is_instance(geometry, "trimesh", "Trimesh"):
        return "Lines", _segments(geometry)
    result = {"vertices": geometry.vertices, "faces": geometry.faces}
    # For a mesh with no colours of its own, trimesh would make up grey ones.
    if geometry.visual.kind == "vertex":
        result["vertex_colors"] = geometry.visual.vertex_colors
    elif geometry.visual.kind == "face":
        result["face_colors"] = geometry.visual.face_colors
    elif geometry.visual.kind == "texture" and geometry.visual.uv is not None:
        material = geometry.visual.material
        picture = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
        if picture is not None:
            result |= {"uv": geometry.visual.uv, "texture": np.asarray(picture.convert("RGBA"))}
    return "Mesh", result


def _segments(path: Any) -> dict[str, Any]:
    curves = [entity.discrete(path.vertices) for entity in path.entities]
    vertices = np.concatenate(curves or [np.zeros((0, 3))])
    last_vertices = np.cumsum([len(curve) for curve in curves], dtype=int) - 1
    starts = np.delete(np.arange(len(vertices)), last_vertices)
    return {"vertices": vertices, "faces": np.stack([starts, starts + 1], 1)}


def placed_geometry(scene: Any) -> dict[str, tuple[Any, Any]]:
    """By name, each geometry that the scene's graph places, with the matrices of all of its nodes."""
    matrices: dict[str, list[Any]] = {}
    for node in scene.graph.nodes_geometry:
        matrix, name = scene.graph[node]
        matrices.setdefault(name, []).append(matrix)
    return {name: (geometry, np.array(matrices[name])) for name, geometry in scene.geometry.items() if name in matrices}
