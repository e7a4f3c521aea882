"""Fit the picker of reasons, report on the repositories that each fit left out, and write its weights.

Run `python -m training.train CLONES`, with the extra `train` installed. CLONES holds a clone of each repository that
the labels name, as OWNER+NAME. The teacher is kept there too: delete `teacher.pt` after changing the labels.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from backlog_memory.notes import picker
from backlog_memory.notes.picker import Model
from training import labels, teacher
from training.labels import Text

FEWEST_REPOSITORIES = 4  # in which a word must occur, so that no project's own names are learnt
FOLDS = 5
FEATURES, FEATURES_OF_LESSONS = 5000, 200
LABEL_WEIGHT = 3  # beside a sentence that only the teacher has judged
HEADER = """\
# The weights of the picker of reasons. training/train.py writes this file.
# A sentence's score is the sum of the weights of its features, and of the row that names none. See picker.py.
"""


class Corpus:
    """Every sentence, as a row of the features that are in wide use, with how likely it is to be a reason."""

    def __init__(self, labelled: Sequence[Text], others: Sequence[Text], chances: Sequence[float]) -> None:
        """`chances` are the teacher's, for the sentences of the `others`."""
        texts = [*labelled, *others]
        seen = [[picker.sentence_features(one, text.source) for one in text.sentences] for text in texts]
        self.labelled = list(zip(labelled, seen, strict=False))
        self.repos = np.array([text.repo for text in texts for _ in text.sentences])
        self.kinds = np.array([kind or "" for text in texts for kind in text.kinds])
        known = [float(bool(kind)) for text in labelled for kind in text.kinds]
        self.chances = np.array([*known, *chances])
        self.weights = np.array([LABEL_WEIGHT] * len(known) + [1] * len(chances))
        rows = [row for own in seen for row in own]
        users = Counter(
            name for name, _ in {(name, repo) for row, repo in zip(rows, self.repos, strict=True) for name in row}
        )
        vectors = DictVectorizer()
        self.matrix = vectors.fit_transform(
            {name: 1 for name in row if users[name] >= FEWEST_REPOSITORIES} for row in rows
        )
        self.names = np.array(vectors.feature_names_)

    def of(self, repos: Sequence[str]) -> list[tuple[Text, list[set[str]]]]:
        return [pair for pair in self.labelled if pair[0].repo in repos]

    def fit(self, rows: np.ndarray, chances: np.ndarray, weights: np.ndarray, count: int) -> dict[str, float]:
        """Find the features that are strong and in use, and then fit those alone, so that they make up for the rest."""
        # Each sentence counts as a reason by its chance, and as none by the remainder.
        matrix, truth = sparse.vstack([self.matrix[rows]] * 2, "csr"), np.repeat([True, False], rows.sum())
        shares = np.concatenate([(weights * chances)[rows], (weights * (1 - chances))[rows]])
        rough = LogisticRegression(C=0.1, max_iter=500).fit(matrix, truth, shares)
        kept = np.argsort(-abs(rough.coef_[0]) * matrix.getnnz(axis=0) ** 0.25, kind="stable")[:count]
        return weights_of(
            LogisticRegression(C=0.15, max_iter=500).fit(matrix[:, kept], truth, shares), self.names[kept]
        )

    def fit_reasons(self, repos: Sequence[str]) -> dict[str, float]:
        return self.fit(np.isin(self.repos, repos), self.chances, self.weights, FEATURES)

    def fit_lessons(self, repos: Sequence[str]) -> dict[str, float]:
        rows = np.isin(self.repos, repos) & (self.kinds != "")
        return self.fit(rows, 1.0 * (self.kinds == "lesson"), np.ones(len(rows)), FEATURES_OF_LESSONS)


def weights_of(fitted: LogisticRegression, names: Sequence[str]) -> dict[str, float]:
    pairs = zip(["", *names], [fitted.intercept_[0], *fitted.coef_[0]], strict=True)
    return {str(name): round(float(weight), 2) for name, weight in pairs}


def fit_folds(corpus: Corpus, repos: Sequence[str]) -> Iterator[tuple[Model, list[str]]]:
    """Yield first stages, each with the repositories that it has not seen."""
    for unseen in (list(repos[fold::FOLDS]) for fold in range(FOLDS)):
        known = [repo for repo in repos if repo not in unseen]
        yield Model(corpus.fit_reasons(known), {}, corpus.fit_lessons(known)), unseen


def fit_neighbours(corpus: Corpus, folds: Sequence[tuple[Model, list[str]]]) -> dict[str, float]:
    """Fit the second stage. It has to learn from scores that are as unsure as real ones."""
    rows, truth = [], []
    for model, unseen in folds:
        for text, seen in corpus.of(unseen):
            scores = [picker.score(model.own, one) for one in seen]
            around = picker.neighbour_features(text.sentences, list(map(picker.chance, scores)))
            rows += [near | {"[itself]": score} for score, near in zip(scores, around, strict=True)]
            truth += map(bool, text.kinds)
    vectors = DictVectorizer(sparse=False)
    return weights_of(LogisticRegression().fit(vectors.fit_transform(rows), truth), vectors.feature_names_)


def report(corpus: Corpus, folds: Sequence[tuple[Model, list[str]]]) -> None:
    """Print how well each labelled text is judged by a first stage that saw no text of its repository."""
    counts = defaultdict(Counter)
    for model, unseen in folds:
        for text, _ in corpus.of(unseen):
            picked, count = list(model.reasons(text.sentences, text.source)), counts[text.source]
            right = [one for one in picked if text.kinds[one.at]]
            count.update({"with": 1, "found": bool(right)} if any(text.kinds) else {"without": 1, "silent": not picked})
            count.update(
                picked=len(picked), right=len(right), kind=sum(one.kind == text.kinds[one.at] for one in right)
            )
    for source, count in counts.items():
        print(
            f"{source}: found {count['found'] / count['with']:.2f} of {count['with']}, "
            f"silent {count['silent'] / count['without']:.2f} of {count['without']}, "
            f"precision {count['right'] / count['picked']:.2f} of {count['picked']} sentences, "
            f"right kind {count['kind'] / count['right']:.2f}"
        )


def as_text(model: Model) -> str:
    tables = {"reason": model.own, "neighbours": model.neighbours, "lesson": model.lesson}
    return HEADER + "".join(
        f"\n## {title}\n"
        + "".join(
            f"{weight:+.2f}\t{name}\n" for name, weight in sorted(table.items(), key=lambda pair: (-pair[1], pair[0]))
        )
        for title, table in tables.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    clones = parser.parse_args().clones
    texts, others = list(labels.read(clones)), list(labels.unlabelled(clones))
    corpus = Corpus(texts, others, teacher.trained(texts, clones / "teacher.pt").chances(others))
    repos = sorted({text.repo for text in texts})
    folds = list(fit_folds(corpus, repos))
    neighbours = fit_neighbours(corpus, folds)
    report(corpus, [(model._replace(neighbours=neighbours), unseen) for model, unseen in folds])
    model = Model(corpus.fit_reasons(repos), neighbours, corpus.fit_lessons(repos))
    picker.WEIGHTS_FILE.write_text(as_text(model), "utf-8", newline="\n")


if __name__ == "__main__":
    main()
