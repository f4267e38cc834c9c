"""Write the network as a GGUF that llama.cpp runs as a BERT embedding model."""

from pathlib import Path

import gguf
import numpy as np

from handoff_watchdog.graders.head import METADATA_KEY, Head
from training.network import Network


def head_of(network: Network, name: str) -> Head:
    layer = network.classifier
    weights = np.column_stack([layer.weight.detach().numpy(), layer.bias.detach().numpy()])
    return Head(name, weights)


def _piece(token: str) -> str:
    """llama.cpp marks where a word starts; WordPiece marks where one goes on."""
    if token.startswith("[") and token.endswith("]"):
        return token
    return token[2:] if token.startswith("##") else f"\u2581{token}"


def write_gguf(network: Network, head: Head, path: Path) -> None:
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
    writer.add_pooling_type(gguf.PoolingType.MEAN)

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

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config.num_hidden_layers)
    for key, tensor in network.encoder.state_dict().items():
        name, values = names.get_name(key, (".weight", ".bias")), tensor.numpy()
        if name is None:
            raise ValueError(f"llama.cpp has no name for {key}")
        if values.ndim == 2 and not name.startswith(("position", "token_types")):
            # Half floats multiply faster than eight-bit blocks, and the vocabulary is only read.
            kind = gguf.GGMLQuantizationType["Q8_0" if name.startswith("token_embd") else "F16"]
            writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)
        else:
            writer.add_tensor(name, values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
