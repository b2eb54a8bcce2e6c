"""The Transformer backbone: an ESM pretrained on the human genome, under a six-output head."""

from pathlib import Path
from typing import Any, ClassVar

from torch import Tensor

from hgsi.errors import HgsiError
from hgsi.files import atomic
from hgsi.genome.vocabulary import MASK, PAD, VOCABULARY
from hgsi.models.backbone import TokenBackbone
from hgsi.models.layers import real_positions

PRETRAINED = "InstaDeepAI/nucleotide-transformer-500m-human-ref"


class Transformer(TokenBackbone):
    title = "H-GSI-Transformer"
    recipe: ClassVar[dict[str, Any]] = {
        "learning_rate": 1e-5,
        "warmup_steps": 1024,
        "micro_batch": 48_000,
    }

    def __init__(
        self,
        channels: int,
        pretrained: str | None = PRETRAINED,  # a Hugging Face name or a folder
        hidden: int = 1280,  # these three apply only without `pretrained`
        layers: int = 24,
        heads: int = 20,
        dropout: float = 0.05,
        checkpointing: bool = True,
        window: int = 1000,
        stride: int = 500,
        esm: dict[str, Any] | None = None,  # stored with a model, so that it opens offline
    ) -> None:
        from transformers import EsmConfig, EsmModel

        if esm is None and pretrained:
            encoder = _load(pretrained, dropout)
        else:
            esm = esm or {
                "vocab_size": VOCABULARY,
                "pad_token_id": PAD,
                "mask_token_id": MASK,
                "hidden_size": hidden,
                "intermediate_size": 4 * hidden,
                "num_hidden_layers": layers,
                "num_attention_heads": heads,
                "hidden_dropout_prob": float(dropout),
                "attention_probs_dropout_prob": 0.0,
                "max_position_embeddings": window + PAD + 1,
                "position_embedding_type": "rotary",
            }
            encoder = EsmModel(EsmConfig(**esm), add_pooling_layer=False)
        config = encoder.config
        if config.vocab_size < VOCABULARY or config.pad_token_id != PAD:
            raise HgsiError(f"{pretrained} does not have the 6-mer vocabulary")
        if config.max_position_embeddings <= window + PAD:
            raise HgsiError(f"{pretrained} cannot read windows of {window} tokens")
        super().__init__(channels, config.hidden_size, window, stride)
        self.settings = {
            "hidden": config.hidden_size,
            "layers": config.num_hidden_layers,
            "heads": config.num_attention_heads,
            "esm": config.to_dict() | {"_name_or_path": ""},
        }
        self.encoder = encoder.train()
        del encoder.contact_head
        if checkpointing:
            encoder.activation_checkpointing_enable()

    def trunk(self, tokens: Tensor, counts: Tensor) -> Tensor:
        mask = real_positions(counts, tokens.shape[1])
        features: Tensor = self.encoder(tokens, attention_mask=mask).last_hidden_state
        return features


def save_pretrained(name: str, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise HgsiError(f"{folder} already holds files. Name a new folder.")
    with atomic(folder) as scratch:
        _load(name, dropout=0.0).save_pretrained(scratch)


def _load(pretrained: str, dropout: float) -> Any:
    from transformers import EsmModel

    try:
        encoder, loading = EsmModel.from_pretrained(
            pretrained,
            add_pooling_layer=False,
            hidden_dropout_prob=float(dropout),
            dtype="float32",
            output_loading_info=True,
        )
    except (OSError, ValueError) as error:
        raise HgsiError(f"cannot load the pretrained model {pretrained}: {error}") from error
    if missing := [key for key in loading["missing_keys"] if "contact_head" not in key]:
        raise HgsiError(f"{pretrained} is not an ESM model: it has no {min(missing)}")
    return encoder
