"""Real weights, from Hugging Face."""

import huggingface_hub
import pytest
import timm
import torch
import transformers

from tests.support.models import check_inference, check_training_step, language_loss, logits

# No dropout, whose random numbers differ under torch.compile.
SETTINGS = {
    "distilbert/distilgpt2": {
        "resid_pdrop": 0,
        "embd_pdrop": 0,
        "attn_pdrop": 0,
        "use_cache": False,
    },
    "sentence-transformers/all-MiniLM-L6-v2": {
        "hidden_dropout_prob": 0,
        "attention_probs_dropout_prob": 0,
    },
}


def fetch(name):
    """Skips the test if the weights are neither in the cache nor to be had."""
    try:
        huggingface_hub.hf_hub_download(name, "model.safetensors")
    except huggingface_hub.errors.LocalEntryNotFoundError as error:
        pytest.skip(f"{name} is not in the cache, and Hugging Face cannot be reached: {error}")


def load(kind, name, *texts):
    fetch(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    batch = tokenizer(list(texts), padding=True, return_tensors="pt")
    return (
        kind.from_pretrained(name, **SETTINGS[name]),
        tokenizer,
        batch.input_ids,
        batch.attention_mask,
    )


@pytest.fixture
def distilgpt2():
    texts = "One, two, three, four, five, six,", "The kettle had just begun to boil"
    return load(transformers.AutoModelForCausalLM, "distilbert/distilgpt2", *texts)


@pytest.fixture
def minilm():
    texts = "A dog runs in the park.", "A puppy is playing outside on the grass.", "Taxes rose."
    return load(transformers.AutoModel, "sentence-transformers/all-MiniLM-L6-v2", *texts)


@pytest.fixture
def resnet18():
    fetch("timm/resnet18.a1_in1k")
    return timm.create_model("resnet18.a1_in1k", pretrained=True)


def embeddings(model, tokens, mask):
    states = model(tokens, attention_mask=mask).last_hidden_state
    return torch.nn.functional.normalize((states * mask[..., None]).sum(1), dim=1)


def test_distilgpt2_counts_on(distilgpt2):
    model, tokenizer, *inputs = distilgpt2
    assert tokenizer.decode(check_inference(model, logits, *inputs)[0, -1].argmax()) == " seven"


def test_distilgpt2_training_step(distilgpt2):
    model, _, *inputs = distilgpt2
    check_training_step(model, language_loss, *inputs)


def test_minilm_finds_the_like_sentence(minilm):
    model, _, *inputs = minilm
    dog, puppy, taxes = check_inference(model, embeddings, *inputs)
    assert dog @ puppy > dog @ taxes + 0.2


def test_minilm_training_step(minilm):
    def loss(model, tokens, mask):
        dog, puppy, taxes = embeddings(model, tokens, mask)
        return 2 + dog @ taxes - dog @ puppy

    model, _, *inputs = minilm
    check_training_step(model, loss, *inputs)


def test_resnet18_inference(resnet18):
    check_inference(resnet18, lambda model, images: model(images), torch.randn(2, 3, 224, 224))


def test_resnet18_training_step(resnet18):
    def loss(model, images, labels):
        return torch.nn.functional.cross_entropy(model(images), labels)

    check_training_step(resnet18, loss, torch.randn(4, 3, 96, 96), torch.randint(1000, (4,)))
