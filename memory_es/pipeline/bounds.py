"""How many bytes one run takes on. What does not fit waits for the next run."""

from collections.abc import Iterable

from memory_es.domain.rules import Rules
from memory_es.domain.scenes import Scene, SceneSize

MESSAGE_BYTES = 512 << 10  # that L1 reads
MIN_SESSION_BYTES = 16 << 10  # of those, since each session has a cost of its own
ATOM_BYTES = 1 << 20  # that L1 makes, or that L2 takes in
SCENE_BYTES = 2 << 20  # L2 and L3 open no further audience after so many
HANDWRITTEN_BYTES = 256 << 10  # of an audience's scenes that no run has added to
TYPED_BYTES = 1 << 20  # of those that runs have added to
LARGE_BYTES = 256 << 10  # so many of scenes are gone through in a thread
OVERHEAD = 256  # of an atom, so that a limit on bytes is one on their number too
LINE_OVERHEAD = 64


def size_of(*texts: str) -> int:
    return sum([len(text.encode(errors="replace")) for text in texts])


def size_of_scenes(scenes: Iterable[Scene]) -> int:
    return sum(weight(scene.size) for scene in scenes)


def weight(size: SceneSize) -> int:
    return size.bytes + LINE_OVERHEAD * size.lines


def room_for_scenes(rules: Rules) -> int:
    """Of one audience. All that runs may write fits, in any script."""
    return TYPED_BYTES + 8 * rules.max_scenes * rules.max_scene_chars


def fitting(sizes: Iterable[int], limit: float) -> int:
    """How many of the first items fit. One always does, so that work goes on."""
    count = 0
    for size in sizes:
        limit -= size
        if count and limit < 0:
            break
        count += 1
    return count
