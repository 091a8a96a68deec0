import torch


def at_an_odd_address(tensor):
    """A copy that lies as the weights of a mapped safetensors file can."""
    memory = bytearray(tensor.nbytes + 1)
    copy = torch.frombuffer(memory, dtype=tensor.dtype, offset=1).view(tensor.shape).copy_(tensor)
    assert copy.data_ptr() % 2 == 1
    return copy
