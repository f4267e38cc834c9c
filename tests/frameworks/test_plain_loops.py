import pytest

from tests.frameworks.contract import run_example


@pytest.mark.parametrize("sdk", ["openai", "anthropic"])
def test_a_rejection_goes_back_to_the_model_and_the_mended_call_runs(sdk, capsys):
    pytest.importorskip(sdk)
    rejection, effect, result, reply = run_example(f"{sdk}_loop.py", capsys).splitlines()
    assert "wrong_entity" in rejection and 'expected "ORD-48210"' in rejection
    assert (effect, reply) == ("Refunding ORD-48210", "I have refunded the order.")
    assert "refunded" in result
