"""Find a GGUF by its Hugging Face name, written as llama.cpp's `-hf` option takes it."""

from fnmatch import fnmatchcase
from pathlib import Path

from handoff_watchdog.core.forks import no_fork
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.graders.protocol import GraderError

_NAME = regex(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+))?")
_USUAL_QUANTISATION = "Q4_K_M"


def is_hub_name(model: str) -> bool:
    """A mistyped path to a .gguf must not turn into a download."""
    return (
        bool(_NAME.fullmatch(model)) and not model.endswith(".gguf") and not Path(model).is_file()
    )


def download(name: str) -> Path:
    try:
        with no_fork():
            from huggingface_hub import snapshot_download
    except ImportError:
        raise GraderError(
            f"fetching {name} needs a library; run: pip install huggingface-hub"
        ) from None
    repository, _, quantisation = name.partition(":")
    quantisation = quantisation or _USUAL_QUANTISATION
    any_case = "".join(f"[{letter.upper()}{letter.lower()}]" for letter in quantisation)
    patterns = [f"*[-._]{any_case}.gguf", f"*[-._]{any_case}-?????-of-?????.gguf"]
    try:
        folder = snapshot_download(repository, allow_patterns=patterns, ignore_patterns="*mmproj*")
    except Exception as error:
        raise GraderError(
            f"{repository} cannot be fetched from Hugging Face ({type(error).__name__}); "
            "check the name, the network and HF_TOKEN, or give model the path of a GGUF"
        ) from None
    # Of a model in several files, llama.cpp takes the first.
    for path in sorted(Path(folder).rglob("*.gguf")):
        if "mmproj" not in path.name and any(fnmatchcase(path.name, p) for p in patterns):
            return path
    raise GraderError(
        f"{repository} has no {quantisation} GGUF; name a repository of GGUF files and one of "
        "its quantisations, as in owner/model-GGUF:Q8_0"
    )
