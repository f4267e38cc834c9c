"""Write the network as a GGUF that llama.cpp runs as a BERT embedding model."""

import json
from collections.abc import Sequence
from pathlib import Path

import gguf
import numpy as np
import torch

from handoff_watchdog.models.classifier import Classifier, sha256_of
from handoff_watchdog.models.linear_head import METADATA_KEY, LinearHead
from training.encoders.network import Input, Network, as_pair

# Rounding the weights moves the logits a little; a conversion fault moves them by several.
_LARGEST_MEAN_GAP = 0.15


def _piece(token: str) -> str:
    """llama.cpp marks where a word starts; WordPiece marks where one goes on."""
    if token.startswith("[") and token.endswith("]"):
        return token
    return token[2:] if token.startswith("##") else f"\u2581{token}"


def write_gguf(
    network: Network,
    head: LinearHead,
    path: Path,
    *,
    layers: str = "Q8_0",
    vocabulary: str = "Q8_0",
) -> None:
    """Write the model in these number types, and its hash in a JSON file beside it."""
    config, tokenizer = network.encoder.config, network.tokenizer
    writer = gguf.GGUFWriter(path, "bert")
    writer.add_name(head.name)
    writer.add_string(METADATA_KEY, head.to_metadata())
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_layer_norm_eps(config.layer_norm_eps)
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN if network.is_pooled else gguf.PoolingType.NONE)

    tokens = tokenizer.convert_ids_to_tokens(range(config.vocab_size))
    special = set(tokenizer.all_special_tokens)
    writer.add_tokenizer_model("bert")
    writer.add_token_list([_piece(token) for token in tokens])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_type_count(config.type_vocab_size)
    writer.add_bos_token_id(tokenizer.cls_token_id)
    writer.add_eos_token_id(tokenizer.sep_token_id)
    writer.add_sep_token_id(tokenizer.sep_token_id)
    writer.add_unk_token_id(tokenizer.unk_token_id)
    writer.add_pad_token_id(tokenizer.pad_token_id)

    for name, tensor in _named_tensors(network).items():
        values = tensor.numpy()
        if values.ndim == 2 and not name.startswith(("position", "token_types")):
            kind = gguf.GGMLQuantizationType[
                vocabulary if name.startswith("token_embd") else layers
            ]
            writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)
        else:
            writer.add_tensor(name, values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    pin = {"version": 1, "sha256": sha256_of(path)}
    path.with_suffix(".json").write_text(json.dumps(pin, indent=2) + "\n", "utf-8")


def _named_tensors(network: Network) -> dict[str, torch.Tensor]:
    """The encoder's own tensors, by the names that llama.cpp gives them."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, network.encoder.config.num_hidden_layers)
    return {
        names.get_name(key, (".weight", ".bias")) or key: tensor
        for key, tensor in network.encoder.state_dict().items()
    }


@torch.no_grad()
def read_gguf(network: Network, path: Path) -> None:
    """Start from a GGUF of the same base. Its head is taken too, if it has as many classes."""
    reader = gguf.GGUFReader(path)
    stored = {tensor.name: tensor for tensor in reader.tensors}
    for name, tensor in _named_tensors(network).items():
        # The vocabulary is never trained, and the base has it without rounding.
        if not name.startswith("token_embd"):
            values = gguf.dequantize(stored[name].data, stored[name].tensor_type)
            tensor.copy_(torch.tensor(values).reshape(tensor.shape))
    layer = network.classifier
    head = LinearHead.from_metadata(reader.fields[METADATA_KEY].contents(), layer.in_features)
    if len(head.weights) == layer.out_features:
        layer.weight.copy_(torch.tensor(head.weights[:, :-1]))
        layer.bias.copy_(torch.tensor(head.weights[:, -1]))


def check_conversion(network: Network, path: Path, inputs: Sequence[Input]) -> None:
    """Stop unless the GGUF, run as the package runs it, agrees with PyTorch."""
    classifier = Classifier(path, network.max_tokens)
    converted = np.array([classifier.logits(*as_pair(one)) for one in inputs])
    gaps = np.abs(network.logits(inputs) - converted)
    print(f"GGUF against PyTorch: mean gap {gaps.mean():.3f}, largest {gaps.max():.3f} in logits")
    if gaps.mean() > _LARGEST_MEAN_GAP:
        raise SystemExit("The GGUF does not agree with PyTorch.")
