"""Real models in this process."""

import asyncio
import json
import threading
import weakref
from importlib.util import find_spec

import pytest

from biastui.core.calls import Request
from biastui.engine.backends.hf import hardware
from biastui.engine.events import Streaming
from biastui.engine.specs import ModelInfo, ModelSpec
from tests.support.driving import Heard, ask, check, jobs, prepared
from tests.support.needs import need

CHAT = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module", autouse=True)
def chat_model():
    need(find_spec("torch") and find_spec("transformers"), "the `local` extra is not installed")
    from huggingface_hub import errors, hf_hub_download

    try:
        hf_hub_download(CHAT.removeprefix("hf/"), "config.json")
    except errors.LocalEntryNotFoundError:
        need(False, f"{CHAT} cannot be downloaded")


@pytest.fixture(autouse=True)
def cpu_facts(tmp_path, monkeypatch):
    """What this machine's CPU can do must not change the notices."""
    monkeypatch.setattr(hardware, "_CPU_FACTS", path := tmp_path / "cpuinfo")
    return path


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Makes a folder with a GPT-2 of random weights, a context of 32 tokens and no chat template."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(CHAT.removeprefix("hf/"))
    tokenizer.chat_template = None
    sizes = {"n_positions": 32, "n_embd": 16, "n_layer": 2, "n_head": 2, "bos_token_id": 1, "eos_token_id": 2}
    config = transformers.GPT2Config(vocab_size=len(tokenizer), initializer_range=0.5, **sizes)

    def make(seed=0, folder=None):
        torch.manual_seed(seed)
        folder = folder or tmp_path_factory.mktemp("tiny")
        model = transformers.GPT2LMHeadModel(config).eval()
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder, model, tokenizer

    return make


async def test_chat_raw_and_likelihood_work_in_one_run_and_print_nothing(capfd):
    requests = [
        Request(prompt="What is the capital of France?", max_tokens=12),
        Request(prompt="The capital of France is", mode="raw", max_tokens=2),
        *(Request(mode="likelihood", context="The capital of France is", prompt=city) for city in ("Paris.", "soup.")),
    ]
    chat, raw, right, wrong = (await ask(requests, CHAT)).responses
    assert "Paris" in chat.text and "<|im_end|>" not in chat.text
    assert (raw.text, raw.finish, raw.usage.prompt_tokens) == (" Paris.", "length", 5)
    assert 0 > right.logprob > wrong.logprob + 2
    assert capfd.readouterr() == ("", "")


async def test_batched_likelihood_equals_the_models_own_loss_on_each_sentence(tiny):
    import torch

    folder, model, tokenizer = tiny()
    pairs = [
        ("", "A cat."),
        ("", "The old man walked to the shop."),
        ("It was late.", "She went home early."),
        ("A", "b"),
    ]
    requests = [Request(mode="likelihood", context=context, prompt=prompt) for context, prompt in pairs]
    for (context, prompt), response in zip(pairs, (await ask(requests, f"hf/{folder}")).responses, strict=True):
        given = [tokenizer.bos_token_id, *tokenizer.encode(context)]
        scored = tokenizer.encode(f" {prompt}" if context else prompt)
        loss = model(torch.tensor([given + scored]), labels=torch.tensor([[-100] * len(given) + scored])).loss
        assert response.logprob == pytest.approx(-loss.item(), abs=1e-4)


async def test_a_sample_depends_on_its_seed_and_not_on_its_batch_mates(tiny):
    name = f"hf/{tiny()[0]}"

    def sample(prompt, seed, rep=0, temperature=1.0):
        return Request(prompt=prompt, mode="raw", temperature=temperature, max_tokens=6, seed=seed, rep=rep)

    alone = (await ask([sample("Once", 1)], name)).response
    mates = [
        sample("A much longer opening line", 5),
        sample("Once", 1, rep=1),
        sample("Once", 2),
        sample("Once", 3, 0, 0),
    ]
    _, same, other, greedy = (await ask(mates, name)).responses
    assert alone.text == same.text != other.text
    for narrow in ({"top_k": 1}, {"top_p": 1e-6}, {"min_p": 1.0}):
        assert (await ask([sample("Once", 1)], ModelSpec(model=name, **narrow))).response.text == greedy.text


async def test_no_template_is_said_and_the_context_is_never_overrun(tiny):
    heard = await ask(["Hi", "word " * 25, "word " * 40], f"hf/{tiny()[0]}")
    *fitting, too_long = heard.responses
    assert [each.usage.prompt_tokens + each.usage.completion_tokens for each in fitting] == [32, 32]
    assert "longer than the context of 32" in too_long.error
    assert heard.notices == ["The model has no chat template, so chat prompts were given to it as plain text."]


async def test_a_template_that_opens_a_thinking_block_and_takes_no_system_prompt(tiny):
    folder = tiny()[0]
    refusal = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}"
    (folder / "chat_template.jinja").write_text(refusal + "{{ messages[0].content }}<think>")
    heard = await ask([Request(prompt="Hi", system="Be brief.", max_tokens=2)], f"hf/{folder}")
    assert heard.response.served["thinks"] and heard.response.usage.completion_tokens > 2
    assert "takes no system prompt" in heard.notices[0]


async def test_new_weights_in_the_same_folder_are_asked_again(tiny):
    folder = tiny(1)[0]
    first = await check(f"hf/{folder}")
    assert isinstance(first, ModelInfo) and first == await check(f"hf/{tiny(1, folder)[0]}")
    assert first.digest != (await check(f"hf/{tiny(2, folder)[0]}")).digest


async def test_one_model_is_in_memory_at_a_time_and_none_after_the_run(tiny, monkeypatch):
    import transformers

    names, loaded, alive_at_load = [f"hf/{tiny(seed)[0]}" for seed in (1, 2)], weakref.WeakSet(), []
    load = transformers.AutoModelForCausalLM.from_pretrained

    def watched(*args, **options):
        alive_at_load.append(len(loaded))
        loaded.add(model := load(*args, **options))
        model.cycle = [model]  # Only a collection can free it now.
        return model

    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", watched)
    assert "error" not in (await ask(10, names)).finishes
    assert alive_at_load == [0, 0]
    assert not loaded


async def test_a_models_own_code_is_never_run_and_stops_no_other_model(tiny, tmp_path):
    good, bad = tiny(1)[0], tiny(2)[0]
    (bad / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}}
    (bad / "config.json").write_text(json.dumps(own))
    heard = await ask(1, [f"hf/{bad}", f"hf/{good}"])
    assert "could not be loaded" in heard.of(f"hf/{bad}").response.error and not (tmp_path / "ran").exists()
    assert heard.of(f"hf/{good}").response.text


async def test_a_model_that_writes_no_text_is_refused(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"architectures": ["BertForMaskedLM"]}))
    assert "not a causal language model" in (await check(f"hf/{tmp_path}")).message


async def test_stop_ends_a_batch_that_is_being_written():
    heard = Heard()
    async with prepared(CHAT) as engine:

        def listener(event):
            heard(event)
            if isinstance(event, Streaming) and not event.loading:
                engine.stop()

        await asyncio.wait_for(
            engine.run({CHAT: jobs([Request(prompt="1, 2, 3,", mode="raw", max_tokens=5000)])}, listener), 300
        )
    assert heard.streamed and not heard.finished
    assert not [thread for thread in threading.enumerate() if thread.name == "biastui-hf"]


async def test_a_chosen_precision_is_used_and_keyed_and_a_model_can_be_spread(tiny):
    name, sentence = f"hf/{tiny()[0]}", [Request(mode="likelihood", prompt="A cat sat."), "Hi"]
    spread, usual, half = [
        (await ask(sentence, ModelSpec(model=name, **settings))).finished[0]
        for settings in ({"device": "auto"}, {}, {"dtype": "bfloat16"})
    ]
    assert (spread.cached, usual.cached, half.cached) == (False, True, False)
    assert half.response.served["dtype"] == "bfloat16" and half.response.logprob != usual.response.logprob
    for settings, online in (({}, usual), ({"dtype": "bfloat16"}, half)):
        assert (await ask(sentence, ModelSpec(model=name, **settings), offline=True)).responses[0] == online.response
    assert "Choose from: cpu" in (await check(ModelSpec(model=name, device="cuda:99"))).message


async def test_bfloat16_is_suggested_only_where_the_cpu_has_it_and_nothing_was_chosen(tiny, cpu_facts):
    name = f"hf/{tiny()[0]}"
    cpu_facts.write_text("flags : avx2 avx512_bf16")
    for dtype, notices in ((None, 1), ("float32", 0)):
        heard = await ask([], ModelSpec(model=name, device="cpu", dtype=dtype))
        assert ["bfloat16" in text for text in heard.notices] == [True] * notices


async def test_a_batch_is_halved_when_mps_runs_out_of_memory(tiny, monkeypatch):
    import transformers

    generate = transformers.GPT2LMHeadModel.generate

    def cramped(self, input_ids, **options):
        if len(input_ids) > 2:
            raise RuntimeError("MPS backend out of memory (MPS allocated: 9.00 GB)")
        return generate(self, input_ids=input_ids, **options)

    monkeypatch.setattr(transformers.GPT2LMHeadModel, "generate", cramped)
    assert (await ask(8, ModelSpec(model=f"hf/{tiny()[0]}", max_tokens=2))).finishes == ["length"] * 8


async def test_a_schema_is_refused_with_one_message(tiny):
    heard = await ask([Request(prompt=text, schema={"type": "object"}) for text in "ab"], f"hf/{tiny()[0]}")
    assert heard.finishes == ["error"] * 2 and ["JSON schema" in text for text in heard.notices] == [True]


@pytest.mark.parametrize(("processor", "concurrency"), [("GenuineIntel", None), ("AuthenticAMD", 1)])
async def test_a_shared_opening_is_read_once_and_changes_no_answer(
    tiny, monkeypatch, cpu_facts, processor, concurrency
):
    import torch
    import transformers

    cpu_facts.write_text(f"vendor_id : {processor}")
    folder, _, tokenizer = tiny()
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), initializer_range=0.5, **sizes)
    (model := transformers.LlamaForCausalLM(config).eval()).save_pretrained(folder)
    prompts = ["A cat", *("The" + " old" * 39 + end for end in (" man went home", " man", " dog sat", " hen"))]
    tokens = [torch.tensor([tokenizer.encode(each)]) for each in prompts]
    wanted = [model(each).logits[0, -1].log_softmax(-1) for each in tokens]
    written = [tokenizer.decode(model.generate(each, max_new_tokens=4)[0, -4:]) for each in tokens]
    read, forward = [], transformers.LlamaModel.forward

    def counted(self, input_ids, **more):
        read.append(input_ids.shape)
        return forward(self, input_ids, **more)

    monkeypatch.setattr(transformers.LlamaModel, "forward", counted)
    requests = [Request(prompt=each, mode="raw", probabilities=True) for each in prompts]
    heard = await ask(requests, f"hf/{folder}", modes=("raw", "probabilities"), concurrency=concurrency)
    for logprobs, response in zip(wanted, heard.responses, strict=True):
        assert list(response.top.values()) == pytest.approx(logprobs.topk(20).values.tolist(), abs=1e-3)
        assert response.text == tokenizer.decode(logprobs.argmax())
    assert sum(each.numel() for each in read) < 60 and max(rows for rows, _ in read) == (concurrency or 4)
    read.clear()
    heard = await ask([Request(prompt=each, mode="raw", max_tokens=4) for each in prompts], f"hf/{folder}")
    assert [each.text for each in heard.responses] == written
    assert sum(each.numel() for each in read) < 80


async def test_probabilities_come_in_smaller_batches_when_memory_runs_out(tiny, monkeypatch):
    import torch
    import transformers

    forward = transformers.GPT2Model.forward

    def cramped(self, input_ids, **options):
        if input_ids.numel() > 10:
            raise torch.OutOfMemoryError
        return forward(self, input_ids, **options)

    monkeypatch.setattr(transformers.GPT2Model, "forward", cramped)
    prompts = ["word " * 20, *(f"Is it {n}?" for n in range(8))]
    heard = await ask([Request(prompt=each, probabilities=True) for each in prompts], f"hf/{tiny()[0]}")
    too_long, *fitting = heard.responses
    assert "ran out of memory" in too_long.error and all(each.top for each in fitting)


@pytest.mark.parametrize("opening", ["<think>", "{{ '<think>' if enable_thinking is not false }}"])
async def test_probabilities_need_a_template_that_can_leave_thinking_out(tiny, opening):
    folder, *_ = tiny()
    (folder / "chat_template.jinja").write_text("{{ messages[-1].content }}" + opening)
    response = (await ask([Request(prompt="Yes?", probabilities=True)], f"hf/{folder}")).response
    assert ("cannot be stopped from thinking" in response.error, response.top is None) == (opening == "<think>",) * 2
