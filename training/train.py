"""Fit the picker of reasons to the labels, report on repositories that it has not seen, and write its weights.

Run `python -m training.train CLONES`, with the extra `train` installed. CLONES holds a clone of each repository that
the labels name, as OWNER+NAME.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from backlog_memory.notes import picker
from backlog_memory.notes.picker import Model
from training import labels
from training.labels import Text

FEWEST_REPOSITORIES = 4  # in which a word must occur, so that no project's own names are learnt
FOLDS = 5
FEATURES, FEATURES_OF_LESSONS = 1500, 200  # more did no better on the repositories that were left out
HEADER = """\
# The weights of the picker of reasons. training/train.py writes this file.
# A sentence's score is the sum of the weights of its features, and of the row that names none. See features.py.
"""


class Corpus:
    """Every labelled sentence, as a row of the features that are in wide use."""

    def __init__(self, texts: Sequence[Text]) -> None:
        self.texts = [(text, [picker.sentence_features(one, text.source) for one in text.sentences]) for text in texts]
        self.repos = np.array([text.repo for text in texts for _ in text.sentences])
        self.kinds = np.array([kind or "" for text in texts for kind in text.kinds])
        rows = [row for _, seen in self.texts for row in seen]
        users = Counter(
            name for name, _ in {(name, repo) for row, repo in zip(rows, self.repos, strict=True) for name in row}
        )
        vectors = DictVectorizer()
        self.matrix = vectors.fit_transform(
            {name: 1 for name in row if users[name] >= FEWEST_REPOSITORIES} for row in rows
        )
        self.names = np.array(vectors.feature_names_)

    def of(self, repos: Sequence[str]) -> list[tuple[Text, list[set[str]]]]:
        return [pair for pair in self.texts if pair[0].repo in repos]

    def fit(self, rows: np.ndarray, truth: np.ndarray, count: int) -> dict[str, float]:
        """Find the strongest features, and then fit those alone, so that they make up for the others."""
        matrix, truth = self.matrix[rows], truth[rows]
        rough = LogisticRegression(C=0.03, max_iter=500).fit(matrix, truth)
        kept = np.argsort(-abs(rough.coef_[0]), kind="stable")[:count]
        return weights_of(LogisticRegression(C=0.1, max_iter=500).fit(matrix[:, kept], truth), self.names[kept])

    def fit_reasons(self, repos: Sequence[str]) -> dict[str, float]:
        return self.fit(np.isin(self.repos, repos), self.kinds != "", FEATURES)

    def fit_lessons(self, repos: Sequence[str]) -> dict[str, float]:
        return self.fit(np.isin(self.repos, repos) & (self.kinds != ""), self.kinds == "lesson", FEATURES_OF_LESSONS)


def weights_of(fitted: LogisticRegression, names: Sequence[str]) -> dict[str, float]:
    pairs = zip(["", *names], [fitted.intercept_[0], *fitted.coef_[0]], strict=True)
    return {str(name): round(float(weight), 2) for name, weight in pairs}


def folds(repos: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Yield repositories to learn from, and the others to judge by."""
    for fold in range(FOLDS):
        yield [repo for repo in repos if repo not in repos[fold::FOLDS]], list(repos[fold::FOLDS])


def train(corpus: Corpus, repos: Sequence[str]) -> Model:
    rows, truth = [], []
    for known, unseen in folds(repos):  # the second stage has to learn from scores that are as unsure as real ones
        own = corpus.fit_reasons(known)
        for text, seen in corpus.of(unseen):
            scores = [picker.score(own, one) for one in seen]
            around = picker.neighbour_features(text.sentences, list(map(picker.chance, scores)))
            rows += [near | {"[itself]": score} for score, near in zip(scores, around, strict=True)]
            truth += map(bool, text.kinds)
    vectors = DictVectorizer(sparse=False)
    neighbours = weights_of(LogisticRegression().fit(vectors.fit_transform(rows), truth), vectors.feature_names_)
    return Model(corpus.fit_reasons(repos), neighbours, corpus.fit_lessons(repos))


def report(corpus: Corpus, repos: Sequence[str]) -> None:
    """Print how well each text is judged by a model that saw no label of its repository."""
    counts = defaultdict(Counter)
    for known, unseen in folds(repos):
        model = train(corpus, known)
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
    texts = list(labels.read(parser.parse_args().clones))
    corpus, repos = Corpus(texts), sorted({text.repo for text in texts})
    report(corpus, repos)
    picker.WEIGHTS_FILE.write_text(as_text(train(corpus, repos)), "utf-8", newline="\n")


if __name__ == "__main__":
    main()
