def join(library: str) -> bool:
    """Runs CPU kernels on the OpenMP team of PyTorch's `library`. False if it has none."""

def leave() -> None:
    """Runs CPU kernels on Gems' own pool."""
