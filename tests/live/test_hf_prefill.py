"""Small random models of each kind of cache: reading prompts together gives what reading each alone gives."""

import random
from importlib.util import find_spec

import pytest

from tests.support.needs import need

SIZES = {
    "vocab_size": 200,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "initializer_range": 0.3,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
LONG_ROPE = {"rope_type": "longrope", "rope_theta": 1e4, "short_factor": [1.0] * 8, "long_factor": [4.0] * 8}
MAMBA = {"mamba_n_heads": 4, "mamba_d_state": 8, "mamba_chunk_size": 16, "num_local_experts": 0}
KINDS = {
    "full attention": ("llama", {}, True),
    "learnt positions": ("gpt2", {}, True),
    "ALiBi": ("mpt", {}, True),
    "a sliding window": ("mistral", {"sliding_window": 12}, True),
    "both": ("gemma2", {"sliding_window": 12, "head_dim": 16}, True),
    "hybrid": ("granitemoehybrid", {"layer_types": ["mamba", "attention"], **MAMBA}, False),
    "recurrent": ("mamba", {}, False),
    "no cache": ("openai-gpt", {}, False),
    "LongRoPE": ("phi3", {"original_max_position_embeddings": 50, "rope_parameters": LONG_ROPE}, False),
}


@pytest.fixture(autouse=True)
def no_gradients():
    need(find_spec("torch") and find_spec("transformers"), "the `local` extra is not installed")
    import torch

    with torch.inference_mode():
        yield


@pytest.fixture
def prompts():
    chance = random.Random(0)

    def more(count):
        return [chance.randrange(3, 200) for _ in range(count)]

    job = more(35)
    person = job + more(35)
    return [job + more(20), more(4), person + more(3), job + more(23), person, more(1), person + more(5), person]


def model_of(kind):
    import torch
    import transformers

    torch.manual_seed(0)
    name, settings, _ = KINDS[kind]
    config = transformers.AutoConfig.for_model(name, **SIZES, **settings)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


@pytest.mark.parametrize("kind", KINDS)
def test_each_prompt_gets_the_logits_that_it_gets_alone(kind, prompts, monkeypatch):
    import torch

    from biastui.engine.backends.hf import prefill

    monkeypatch.setattr(prefill, "_STEP_TOKENS", 30)
    model, read = model_of(kind), []
    wanted = [model(torch.tensor([each])).logits[0, -1] for each in prompts]
    model.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].numel()))
    found = dict(prefill.Prefill(model, 3, 512).next_logits(prompts))
    torch.testing.assert_close([found[place] for place in range(len(prompts))], wanted, atol=1e-3, rtol=0)
    assert (sum(read) < sum(map(len, prompts)) / 2) == KINDS[kind][2]


@pytest.mark.parametrize("kind", KINDS)
def test_writing_goes_on_from_the_shared_cache_only_where_that_changes_nothing(kind, prompts):
    import torch

    from biastui.engine.backends.hf.prefill import Prefill

    model = model_of(kind)
    prefill = Prefill(model, 3, 512)
    cache = prefill.cache_for_writing(prompts)
    assert (cache is not None) == (kind in ("full attention", "learnt positions", "ALiBi"))
    if cache is not None:
        tokens = torch.tensor([[0] * (75 - len(each)) + each for each in prompts])
        asked = {"attention_mask": tokens > 0, "max_new_tokens": 3, "use_cache": True}
        asked |= {"output_logits": True, "return_dict_in_generate": True}
        shared = model.generate(tokens, **asked, **{prefill.cache_argument: cache})
        torch.testing.assert_close(shared.logits, model.generate(tokens, **asked).logits, atol=1e-3, rtol=0)


def test_a_batch_holds_a_bounded_number_of_tokens(prompts, monkeypatch):
    from biastui.engine.backends.hf import prefill

    monkeypatch.setattr(prefill, "_HELD_TOKENS", 160)
    model, held = model_of("full attention"), []
    model.register_forward_hook(
        lambda _, inputs, out: held.append(len(inputs[0]) * out.past_key_values.get_seq_length())
    )
    assert len(list(prefill.Prefill(model, 32, 512).next_logits(prompts * 4))) == 32
    assert 100 < max(held) <= 160
