"""Turn evidence into a number. A new method is one file and one line in the table."""

from importlib import import_module

from semuq._errors import InputError
from semuq._methods.base import Method

DEFAULT_METHOD = "match"

# Name -> "module:class" of each released version, oldest first. A version is never removed.
METHODS = {
    "match": (".match.v1:Match", ".match.v2.method:Match"),
    "logprob": (".logprob:Logprob",),
    "judge": (".judge:Judge",),
    "ground": (".ground:Ground",),
    "blend": (".blend:Blend",),
    "seu": (".seu:SEU",),
    "se": (".semantic_entropy:SE",),
    "dse": (".semantic_entropy:DSE",),
    "kle": (".kle:KLE",),
    "gnll": (".gnll:GNLL",),
}


def find_method(wanted: str) -> type[Method]:
    """The class for "name" (its newest version) or "name@version"."""
    name, _, version = str(wanted).strip().lower().partition("@")
    if name not in METHODS:
        raise InputError(f"unknown method {wanted!r}; choose one of {', '.join(METHODS)}")
    versions = {str(number): path for number, path in enumerate(METHODS[name], start=1)}
    if version and version not in versions:
        raise InputError(
            f"this release of semuq has no version {version} of {name} "
            f"(it has {', '.join(versions)}); upgrade semuq"
        )
    module, _, attribute = versions.get(version, METHODS[name][-1]).partition(":")
    method: type[Method] = getattr(import_module(module, __name__), attribute)
    return method


def list_methods() -> list[str]:
    """Every method and version that `Scorer` takes, such as "seu@1"."""
    return [f"{name}@{i + 1}" for name, paths in METHODS.items() for i in range(len(paths))]
