"""Sentence embeddings from an ONNX model. This needs the `semantic` extra."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from focused.errors import FocusedError

Vectors = NDArray[np.float32]

_MAX_TOKENS = 128
_BATCH = 32
_NETWORKS = ("onnx/model.onnx", "model.onnx")


class Encoder:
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
