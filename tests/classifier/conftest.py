import pytest

from sas_fidelity.classifier.devices import one_torch_thread


@pytest.fixture(autouse=True)
def _one_torch_thread():
    """More threads only slow networks this small."""
    with one_torch_thread():
        yield
