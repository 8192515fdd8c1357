"""Relevance by what words mean, from sentence embeddings. The encoder needs the `semantic` extra."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from focused.errors import FocusedError
from focused.models import evidence as ev
from focused.models.evidence import Evidence
from focused.records import Page
from focused.text import Floats

Vectors = NDArray[np.float32]

_OPENING = 240
_RIDGE = 2.0
_SOLVE_EVERY = 4
_NEUTRAL = 0.3
_MAX_TOKENS = 128
_BATCH = 32
_NETWORKS = ("onnx/model.onnx", "model.onnx")


class Meaning:
    """Scores pages and anchors by ridge regressions on their embeddings, one for each."""

    def __init__(
        self, encode: Callable[[Sequence[str]], Vectors], samples: Sequence[Page], labels: NDArray[np.bool_]
    ) -> None:
        self._encode = encode
        openings = encode([_opening(page) for page in samples])
        self._pages = _Ridge(openings, labels.astype(np.float64))
        held_out = self._pages.held_out(openings, labels.astype(np.float64))
        self._zero = float(held_out[~labels].mean())
        self._span = max(float(held_out[labels].mean()) - self._zero, 0.1)
        # An anchor is like a title, so titles teach what anchors promise: the samples' first, then the crawl's.
        self._anchors = _Ridge(encode([_heading(page) for page in samples]), labels.astype(np.float64))
        self._anchors.add(openings, labels.astype(np.float64))
        self._vectors: LRUCache[int, Vectors] = LRUCache(30_000)

    def of_page(self, page: Page) -> float:
        """On the scale of relevance: 0 for the typical negative sample, and 1 for the typical positive one."""
        return (float(self._pages(self._encode([_opening(page)]))[0]) - self._zero) / self._span

    def learn(self, titles: Sequence[str], relevances: Sequence[float]) -> None:
        if titles:
            self._anchors.add(self._encode(titles), np.clip(relevances, 0, 1))

    def observe(self, anchors: Sequence[str], features: Evidence) -> None:
        """Embed the anchors that are new, and put what each of them promises now into its evidence."""
        new = {
            name: anchor
            for name, anchor in zip(_names(features), anchors, strict=True)
            if name and name not in self._vectors
        }
        if new:
            self._vectors.update(zip(new, map(np.copy, self._encode(list(new.values()))), strict=True))
        features.sums[:, ev.MEANING] = self.of_links(features)

    def of_links(self, evidence: Evidence) -> Floats:
        """By the latest regression where the anchor's vector is still in memory, and else as it was when seen."""
        promised = (evidence.sums[:, ev.MEANING] / np.maximum(evidence.sums[:, ev.PARENTS], 1)).astype(np.float64)
        vectors = {
            row: vector for row, vector in enumerate(map(self._vectors.get, _names(evidence))) if vector is not None
        }
        if vectors:
            promised[list(vectors)] = self._anchors(np.stack(list(vectors.values()))) - _NEUTRAL
        return promised


class _Ridge:
    def __init__(self, vectors: Vectors, targets: Floats) -> None:
        self._gram = _RIDGE * np.eye(vectors.shape[1] + 1)
        self._moments = np.zeros(len(self._gram))
        self._unsolved = _SOLVE_EVERY
        self.add(vectors, targets)

    def add(self, vectors: Vectors, targets: Floats) -> None:
        rows = _with_constant(vectors)
        self._gram += rows.T @ rows
        self._moments += rows.T @ targets
        self._unsolved += len(rows)
        if self._unsolved >= _SOLVE_EVERY:
            self._weights = np.linalg.solve(self._gram, self._moments)
            self._unsolved = 0

    def __call__(self, vectors: Vectors) -> Floats:
        return np.asarray(vectors @ self._weights[:-1] + self._weights[-1])

    def held_out(self, vectors: Vectors, targets: Floats) -> Floats:
        """What each of the rows added would get, had it been left out."""
        rows = _with_constant(vectors)
        leverage = (np.linalg.solve(self._gram, rows.T).T * rows).sum(1)
        return np.asarray(targets - (targets - self(vectors)) / (1 - leverage))


def _with_constant(vectors: Vectors) -> Floats:
    return np.column_stack([vectors, np.ones(len(vectors))])


def _names(evidence: Evidence) -> list[int]:
    """A number for each link's anchor; 0 if it has no words."""
    return list(evidence.keys[:, ev.WORDS].sum(1, np.int64).tolist())


def _heading(page: Page) -> str:
    return page.title or page.text[:60]


def _opening(page: Page) -> str:
    return f"{page.title}. {' '.join(page.whole_text[:_OPENING].split())}"


class Encoder:
    """Turns texts into sentence embeddings, with an ONNX model."""

    def __init__(self, name: str) -> None:
        """`name` is a folder, or a model on Hugging Face."""
        try:
            import onnxruntime
            from tokenizers import Tokenizer
        except ImportError:
            raise FocusedError(
                "semantic needs its extra: run `pip install '.[semantic]'` in the project's folder."
            ) from None
        folder = Path(name).expanduser() if Path(name).expanduser().is_dir() else _download(name)
        network = next((folder / file for file in _NETWORKS if (folder / file).exists()), None)
        if network is None or not (folder / "tokenizer.json").exists():
            raise FocusedError(f"The semantic model {name} must have tokenizer.json, and {' or '.join(_NETWORKS)}.")
        options = onnxruntime.SessionOptions()
        # Threads that spin between batches would cost more CPU than the model does.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # Neither library has an error class of its own to catch.
            raise FocusedError(f"The semantic model {name} can't be loaded: {str(error).splitlines()[0]}") from None
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        self._inputs = {node.name for node in self._session.get_inputs()}
        pooling = folder / "1_Pooling" / "config.json"
        self._first_token_only = pooling.exists() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")

    def encode(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each of one or more texts."""
        tokens = [list(self._tokenizer.encode(text[: 8 * _MAX_TOKENS]).ids)[:_MAX_TOKENS] for text in texts]
        # Texts of like length share a batch, so little of it is padding.
        order = np.argsort([len(ids) for ids in tokens], kind="stable")
        batches = [self._run([tokens[i] for i in order[at : at + _BATCH]]) for at in range(0, len(order), _BATCH)]
        vectors = np.concatenate(batches)[np.argsort(order)]
        return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))

    def _run(self, tokens: list[list[int]]) -> Vectors:
        lengths = np.array([len(ids) for ids in tokens])
        mask = np.arange(max(lengths.max(), 1)) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(tokens)
        inputs = {"input_ids": ids, "attention_mask": mask.astype(np.int64), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        if states.ndim == 2:
            return np.asarray(states)
        return np.asarray(states[:, 0] if self._first_token_only else (states * mask[..., None]).sum(1))


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    def fetch(file: str) -> str | None:
        try:
            return str(hf_hub_download(name, file))
        except EntryNotFoundError:
            return None

    try:
        tokenizer = str(hf_hub_download(name, "tokenizer.json"))
        any(map(fetch, _NETWORKS))
        fetch("1_Pooling/config.json")
    except Exception as error:  # The hub's errors and its HTTP client's share no base class.
        raise FocusedError(
            f"The semantic model {name} is no folder, and can't be had from Hugging Face ({type(error).__name__})."
        ) from None
    return Path(tokenizer).parent
