"""Small models with random weights."""

import pytest
import torch
import transformers

from tests.support.models import (
    check_inference,
    check_training_step,
    language_loss,
    logits,
    through_gems,
)

VOCABULARY = 131
slow = pytest.mark.slow


def gpt2(**settings):
    config = transformers.GPT2Config(
        vocab_size=VOCABULARY,
        n_embd=96,
        n_head=3,
        n_layer=1,
        n_positions=64,
        bos_token_id=0,
        eos_token_id=0,
        resid_pdrop=0,
        embd_pdrop=0,
        attn_pdrop=0,
        use_cache=False,
        **settings,
    )
    return transformers.GPT2LMHeadModel(config)


def gpt2_with_plain_attention():
    return gpt2(attn_implementation="eager")


def bert():
    config = transformers.BertConfig(
        vocab_size=VOCABULARY,
        hidden_size=96,
        num_attention_heads=3,
        num_hidden_layers=1,
        intermediate_size=200,
        hidden_dropout_prob=0,
        attention_probs_dropout_prob=0,
    )
    return transformers.BertForMaskedLM(config)


def llama():
    config = transformers.LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=128,
        num_attention_heads=4,
        num_key_value_heads=2,
        num_hidden_layers=1,
        intermediate_size=200,
        use_cache=False,
    )
    return transformers.LlamaForCausalLM(config)


def resnet18():
    import timm  # It takes seconds, and only slow tests need it.

    return timm.create_model("resnet18", num_classes=10, zero_init_last=False)


def padded_tokens(batch=3, length=21):
    mask = torch.ones(batch, length, dtype=torch.int64)
    mask[0, -5:] = 0
    return torch.randint(VOCABULARY, (batch, length)), mask


@slow
@pytest.mark.parametrize("make", [gpt2, gpt2_with_plain_attention, bert, llama])
def test_inference(make):
    check_inference(make(), logits, *padded_tokens())


@pytest.mark.parametrize(
    "make", [gpt2, *(pytest.param(m, marks=slow) for m in (gpt2_with_plain_attention, bert, llama))]
)
def test_training_step(make):
    check_training_step(make(), language_loss, *padded_tokens())


@slow
@pytest.mark.parametrize("make", [gpt2, bert, llama])
def test_bf16(make):
    check_inference(make().bfloat16(), logits, *padded_tokens())
    check_training_step(make().bfloat16(), language_loss, *padded_tokens())


@slow
@pytest.mark.parametrize("make", [gpt2, gpt2_with_plain_attention, bert, llama])
def test_one_graph_serves_all_lengths(make):
    model = make().eval()
    compiled = torch.compile(model, dynamic=True, fullgraph=True)
    with torch.no_grad(), through_gems():
        logits(compiled, *padded_tokens())
        with torch.compiler.set_stance("fail_on_recompile"):
            for shape in [(3, 21), (2, 7), (5, 48), (2, 63)]:
                inputs = padded_tokens(*shape)
                torch.testing.assert_close(logits(compiled, *inputs), logits(model, *inputs))


@slow
def test_resnet18_inference():
    check_inference(resnet18(), lambda model, images: model(images), torch.randn(2, 3, 64, 64))


@slow
def test_resnet18_training_step():
    def loss(model, images, labels):
        return torch.nn.functional.cross_entropy(model(images), labels)

    check_training_step(resnet18(), loss, torch.randn(4, 3, 64, 64), torch.randint(10, (4,)))
