"""Ranking by words: BM25, and for a turn of a conversation a share of its neighbours' scores."""

import numpy as np

from memory_es.search.index import Index
from memory_es.search.scope import Scope
from memory_es.search.terms import query_terms

K1, B = 0.9, 0.4


def rank(index: Index, query: str, scope: Scope, limit: int) -> list[tuple[str, float]]:
    terms, view = query_terms(query), index.view(scope.number)
    which, items, counts = index.postings([term.text for term in terms])
    if (keep := index.visible(items, view)) is not None:
        which, items, counts = which[keep], items[keep], counts[keep]
    holders = np.bincount(which, minlength=len(terms))
    weights = np.log((view.size + 1) / (holders + 0.5)) * [term.weight for term in terms]
    if (keep := index.within(items, scope)) is not None:
        which, items, counts = which[keep], items[keep], counts[keep]
    damping = K1 * (1 - B + B * index.columns["length"][items] / view.mean_length)
    own = np.bincount(items, weights[which] * counts / (counts + damping), len(index) + 1)
    items = np.flatnonzero(own)
    scores = own[items]
    best = np.lexsort((-items, -scores))[:limit]
    return [(index.ids[items[n]], float(scores[n] / (scores[n] + 1))) for n in best]
