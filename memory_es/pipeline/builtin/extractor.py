"""The three layers behind the extractor interface."""

import re
from collections.abc import Sequence

from memory_es.domain.atoms import Atom
from memory_es.domain.messages import Message
from memory_es.domain.workbench import Workbench
from memory_es.pipeline.extractor import Fact, Limits, Line, Sources
from memory_es.pipeline.run import Run

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")


class BuiltinExtractor:
    name = "builtin"
    limits = Limits(sessions=200, messages=2000, atoms=2000, runs=2)

    async def extract(self, run: Run, messages: Sequence[Message]) -> list[Fact]:
        kind = "work_fact" if run.settings.prompt_mode == "code" else "episodic"
        return [
            Fact(sentence, kind, 60, (message.id,))
            for message in messages
            if message.role == "user"
            for sentence in map(str.strip, _SENTENCE_END.split(message.content))
            if len(sentence.encode()) > 15 and not sentence.endswith(("?", "？"))
        ]

    async def consolidate(self, run: Run, bench: Workbench, atoms: Sequence[Atom]) -> bool:
        for atom in atoms:
            own = [page for page in bench.pages if not page.by_person]
            page = own[0] if own else bench.create("Notes", ())
            bench.add(page, f"- {atom.content}", (atom.id,))
            bench.summarize(page, atom.content, (atom.id,))
        return False

    async def portray(self, run: Run, sources: Sources) -> list[Line]:
        summaries = [scene.entry.summary for scene in sources.scenes if scene.entry.summary.text]
        return [Line("# Persona"), *(Line(f"- {s.text}", s.atoms) for s in summaries)]
