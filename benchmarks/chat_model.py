"""Convert a SmolLM2 or Granite instruct model to GGUF, for tests and benchmarks.

python -m benchmarks.chat_model HuggingFaceTB/SmolLM2-135M-Instruct Q8_0
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from platformdirs import user_cache_path

_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model*.safetensors"]
_WORD_SPLITTERS = {"llama": "smollm", "granite": "refact"}


def chat_gguf(name: str, quantisation: str) -> Path:
    """The model of that Hugging Face name as Q4_0, Q8_0 or F16. It is converted only once."""
    folder = user_cache_path("handoff-watchdog", ensure_exists=True)
    path = folder / f"{name.rpartition('/')[2]}-{quantisation}.gguf"
    if not path.exists():
        source = Path(snapshot_download(name, allow_patterns=_FILES))
        # An interrupted conversion must not leave half a file in the cache.
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            _convert(name, source, quantisation, Path(scratch, path.name))
            Path(scratch, path.name).replace(path)
    return path


def _convert(name: str, source: Path, quantisation: str, path: Path) -> None:
    config = _read(source / "config.json")
    writer = gguf.GGUFWriter(path, config["model_type"])
    writer.add_name(name)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    if config["model_type"] == "granite":
        # Granite is a Llama with four more multipliers.
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])
    _add_tokenizer(writer, source, config)
    for tensor, values in _tensors(source, config):
        if values.ndim == 1:
            writer.add_tensor(tensor, values)
            continue
        # The embeddings are also the output layer, which four bits would harm most.
        keeps_more_bits = quantisation == "Q4_0" and tensor.startswith("token_embd")
        kind = gguf.GGMLQuantizationType["Q8_0" if keeps_more_bits else quantisation]
        writer.add_tensor(tensor, gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path, config: Any) -> None:
    tokenizer = _read(source / "tokenizer.json")
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | special
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_WORD_SPLITTERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_read(source / "tokenizer_config.json")["chat_template"])


def _tensors(source: Path, config: Any) -> Iterator[tuple[str, NDArray[np.float32]]]:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    shards = sorted(source.glob("model*.safetensors"))
    stores = (sorted(safetensors.deserialize(shard.read_bytes())) for shard in shards)
    for key, stored in chain.from_iterable(stores):
        name = names.get_name(key, (".weight",))
        if name is None or stored["dtype"] != "BF16":
            raise ValueError(f"{key} is not a BF16 tensor of a Llama model")
        # NumPy has no BF16, which is the upper half of a float32.
        bits = np.frombuffer(stored["data"], "<u2").astype(np.uint32) << 16
        values = bits.view(np.float32).reshape(stored["shape"])
        if count := heads.get(key.split(".")[-2]):
            # Transformers rotates the two halves of a head; llama.cpp rotates neighbours.
            halves = values.reshape(count, 2, -1, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        yield name, values


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


if __name__ == "__main__":
    print(chat_gguf(*sys.argv[1:]))
