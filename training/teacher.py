"""A language model that learns from the labels, and then judges many more commits for the picker to learn from."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from transformers import AutoModel, AutoTokenizer

from training.labels import Text

MODEL = "distilbert/distilroberta-base"
EPOCHS, RATE, WARM_UP_STEPS = 2, 6e-5, 60
SENTENCE_TOKENS, CHUNK_TOKENS, BATCH_TOKENS = 80, 160, 1500
SENTENCES_A_BATCH = 45  # on average. The loss is summed, so that a sentence weighs the same in any batch.


class Chunk(NamedTuple):
    """Some consecutive sentences of one text."""

    tokens: list[int]
    spans: dict[tuple[int, int], slice]  # of each sentence's tokens, by its text's position and its own


class Teacher(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL)
        self.encoder = AutoModel.from_pretrained(MODEL, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
        self.encoder.embeddings.requires_grad_(False)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, 1)

    def forward(self, batch: Sequence[Chunk]) -> dict[tuple[int, int], torch.Tensor]:
        """Score each sentence."""
        pad, width = self.tokenizer.pad_token_id, max(len(chunk.tokens) for chunk in batch)
        tokens = torch.tensor([chunk.tokens + [pad] * (width + -width % 8 - len(chunk.tokens)) for chunk in batch])
        with torch.autocast("cpu", torch.bfloat16):
            states = self.encoder(tokens, attention_mask=tokens != pad).last_hidden_state
        rows = zip(self.head(states.float()), batch, strict=True)
        return {key: row[span].mean() for row, chunk in rows for key, span in chunk.spans.items()}

    def fit(self, texts: Sequence[Text]) -> None:
        batches = [batch for _ in range(EPOCHS) for batch in self._batches(texts)]
        optimizer = torch.optim.AdamW([one for one in self.parameters() if one.requires_grad], lr=RATE, fused=True)
        rates = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / WARM_UP_STEPS, 1 - step / len(batches))
        )
        for scores in map(self, batches):
            truth = torch.tensor([float(bool(texts[text].kinds[at])) for text, at in scores])
            loss = torch.nn.BCEWithLogitsLoss(reduction="sum")(torch.stack(list(scores.values())), truth)
            (loss / SENTENCES_A_BATCH).backward()
            torch.nn.utils.clip_grad_norm_(self.encoder.parameters(), 1)
            optimizer.step()
            rates.step()
            optimizer.zero_grad()

    @torch.no_grad()
    def chances(self, texts: Sequence[Text]) -> list[float]:
        """Tell how likely each sentence of these texts is to be a reason, in order."""
        scores = {key: score for batch in self._batches(texts) for key, score in self(batch).items()}
        return [float(scores[key].sigmoid()) for key in sorted(scores)]

    def _batches(self, texts: Sequence[Text]) -> list[list[Chunk]]:
        """Group chunks of about one length, in a random order."""
        batches: list[list[Chunk]] = [[]]
        for chunk in sorted(self._chunks(texts), key=lambda chunk: len(chunk.tokens) + 6 * random.random()):
            if (len(batches[-1]) + 1) * len(chunk.tokens) > BATCH_TOKENS:
                batches.append([])
            batches[-1].append(chunk)
        return random.sample(batches, len(batches))

    def _chunks(self, texts: Sequence[Text]) -> Iterator[Chunk]:
        for number, text in enumerate(texts):
            chunk = Chunk([self.tokenizer.cls_token_id], {})
            for at, sentence in enumerate(text.sentences):
                words = "- " * (sentence.paragraph.is_item and not sentence.position) + sentence.text
                tokens = self.tokenizer.encode(words, add_special_tokens=False)[:SENTENCE_TOKENS]
                if len(chunk.tokens) + len(tokens) >= CHUNK_TOKENS:
                    yield chunk
                    chunk = Chunk([self.tokenizer.cls_token_id], {})
                chunk.spans[number, at] = slice(len(chunk.tokens), len(chunk.tokens) + len(tokens) + 1)
                chunk.tokens.extend([*tokens, self.tokenizer.sep_token_id])
            yield from [chunk] if chunk.spans else []


def trained(texts: Sequence[Text], file: Path) -> Teacher:
    """Return the teacher in a file. If there is none, train one and keep it there."""
    random.seed(0)
    torch.manual_seed(0)
    teacher = Teacher()
    if file.exists():
        teacher.load_state_dict(torch.load(file))
    else:
        teacher.fit(texts)
        torch.save(teacher.state_dict(), file)
    return teacher
