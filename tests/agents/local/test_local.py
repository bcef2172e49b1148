import asyncio
import subprocess
import sys
from contextlib import suppress

import gguf
import psutil
import pytest

from support.builtin import Agent, until
from support.hub import HEADS, WIDTH, hub, tiny_llama
from support.model_server import refusing_url
from support.repos import write
from twokey.agents.local.agent import offer
from twokey.agents.local.convert import convert
from twokey.agents.local.names import DEFAULTS, ModelError
from twokey.agents.local.sharing import served
from twokey.agents.local.weights import pick
from twokey.agents.protocol import ProviderFailure
from twokey.domain.settings import Provider

ANOTHER_RUNNER = """
import asyncio, sys
from twokey.agents.local.sharing import served
from twokey.domain.home import Home

async def main():
    async with served(Home.find(), sys.argv[1], 512, {}, lambda line: None) as address:
        print(address.url, flush=True)
        input()

asyncio.run(main())
"""


def converted(folder, files):
    write(folder, files)
    convert(folder, [folder / "model.safetensors"], folder / "tiny.gguf")
    return folder / "tiny.gguf"


def servers(home):
    """The processes that run in the folder of one of this home's models."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] * process.cwd().startswith(str(home.data / "local"))
    return found


def local(folder, model, hub_url):
    settings = {"env": {"HF_ENDPOINT": hub_url}, "max_steps": 1, "context_tokens": 2048}
    return Agent(folder, {"kind": "local", "models": [model], **settings})


def test_the_default_falls_back_converts_answers_and_then_works_offline(shop, home):
    files, _ = tiny_llama()
    files["model.safetensors"] += bytes(25_000_000)
    with hub({DEFAULTS[-1]: files}) as server:
        agent = local(shop, "default", server.url)
        agent.run(scope=("billing/",))
    notices = "\n".join(agent.lines("notice"))
    assert f"does not serve {DEFAULTS[0]}" in notices and "Converted" in notices
    assert f"Downloading {DEFAULTS[-1]} (25 MB)" in notices
    assert agent.usage.output_tokens > 0 and agent.usage.cost_usd == 0
    with refusing_url() as url:
        offline = local(shop, "default", url)
        offline.run(scope=("billing/",))
    assert offline.usage.output_tokens > 0
    asyncio.run(until(lambda: not servers(home)))


def test_runners_share_one_server_which_ends_when_the_last_is_killed(home, tmp_path):
    model = str(converted(tmp_path / "tiny", tiny_llama()[0]))
    argv = [sys.executable, "-P", "-c", ANOTHER_RUNNER, model]

    async def share(other):
        async with (
            served(home, model, 512, {}, lambda line: None) as one,
            served(home, model, 512, {}, lambda line: None) as two,
        ):
            assert one.url == two.url == other.stdout.readline().strip()
            assert one.url.startswith("http://127.0.0.1:")
            (server,) = servers(home)
        async with served(home, model, 512, {}, lambda line: None) as again:
            assert (again, servers(home)) == (one, [server])
        other.kill()
        await until(lambda: not servers(home))

    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as other:
        asyncio.run(share(other))


def test_a_model_that_cannot_be_converted_is_refused_before_its_weights_are_fetched(shop):
    with (
        hub({"some/model": tiny_llama(model_type="mamba")[0]}) as server,
        pytest.raises(ProviderFailure, match="this mamba model is not") as caught,
    ):
        local(shop, "some/model", server.url).run()
    assert caught.value.fault.kind == "launch" and "model.safetensors" not in server.fetched


def test_a_damaged_gguf_is_a_launch_failure(shop):
    with (
        hub({"some/model": {"m-Q8_0.gguf": b"GGUF?", "m-Q4_K_M.gguf": b""}}) as server,
        pytest.raises(ProviderFailure, match="Is it a whole GGUF file"),
    ):
        local(shop, "some/model:q8_0", server.url).run()
    assert server.fetched == ["m-Q8_0.gguf"]


def test_a_download_shows_its_progress_and_a_cancel_leaves_no_part_of_it(shop, home, tmp_path):
    async def cancel(agent):
        work = asyncio.ensure_future(agent.work())
        await until(lambda: "Downloaded 10 MB of 15 MB (70%)." in agent.lines("notice"))
        assert list(tmp_path.rglob("*.incomplete"))
        work.cancel()
        await until(lambda: not servers(home))

    with hub({"some/model": {"m.gguf": bytes(15_000_000)}}) as server:
        server.flowing.clear()
        asyncio.run(cancel(local(shop, "some/model", server.url)))
    assert not list(tmp_path.rglob("*.incomplete"))


def test_conversion_pairs_the_rotary_rows_of_queries_and_keys_only(tmp_path):
    files, weights = tiny_llama()
    tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(converted(tmp_path, files)).tensors}
    head = WIDTH // HEADS
    paired = [h * head + i + half for h in range(HEADS) for i in range(head // 2) for half in (0, head // 2)]
    for part, rows in (("q", paired), ("k", paired), ("v", range(WIDTH))):
        tensor = tensors[f"blk.0.attn_{part}.weight"]
        wanted = weights[f"model.layers.0.self_attn.{part}_proj.weight"][rows]
        assert abs(gguf.quants.dequantize(tensor.data, tensor.tensor_type) - wanted).mean() < 0.1


def test_cut_off_weights_are_refused(tmp_path):
    files, _ = tiny_llama()
    with pytest.raises(ModelError, match="could not be converted"):
        converted(tmp_path, files | {"model.safetensors": files["model.safetensors"][:-1000]})


def test_a_small_quantisation_is_picked_with_all_its_parts():
    parts = [f"m-Q4_K_M-0000{number}-of-00002.gguf" for number in (1, 2)]
    names = ["README.md", "mmproj-Q4_K_M.gguf", "m-F16.gguf", *reversed(parts), "m-BF16.gguf"]
    assert (pick(names, ""), pick(names, "f16"), pick(names, "Q2_K")) == (parts, ["m-F16.gguf"], [])


@pytest.mark.parametrize(
    ("model", "reason"),
    [("~/gone.gguf", "does not exist"), ("models/a.gguf", "starts with / or ~"), ("qwen", "names no model")],
)
def test_a_bad_model_name_is_explained_without_starting_anything(model, reason):
    assert reason in offer(Provider(kind="local"), model).missing
